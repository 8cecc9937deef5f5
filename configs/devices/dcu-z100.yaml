format: 1
name: dcu-z100
family: dcu-z100
description: Hygon DCU Z100 and Z100L
extend: mi50
source: users' device logs, not a data sheet
vendor: hygon
compute_units: {value: 60, range: [60, 64], source: "recalled, not checked against a source"}
clock_mhz: {value: 1600, range: [1300, 1700], source: "recalled, not checked against a source"}
power_w: {value: 300, range: [250, 350], source: "recalled, not checked against a source"}
memory:
  bandwidth_gb_s: {value: 1000, range: [900, 1024], source: "recalled, not checked against a source"}
  capacity_gb: {value: 32, range: [16, 32], source: "recalled, not checked against a source"}
