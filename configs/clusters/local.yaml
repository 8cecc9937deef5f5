format: 1
name: local
description: CPU nodes that take their number, cores and memory from wavecast-measure-mpi's file
fit: none
nodes:
  - {count: 1, device: generic-cpu, devices: 1}
variation:
  device_spread: 0
