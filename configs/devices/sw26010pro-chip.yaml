format: 1
extend: sw26010pro
description: Shenwei SW26010pro, all six core groups with their memories pooled
selector: ""
compute_units: {value: 384, source: "en.wikipedia.org/wiki/Sunway_SW26010"}
memory:
  bandwidth_gb_s: {value: 307.2, source: "six core groups"}
  capacity_gb: {value: 96, source: "six core groups"}
