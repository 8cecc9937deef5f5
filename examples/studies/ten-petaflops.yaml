# How many nodes? The fewest of each kind that reach 10 PFLOP/s in HPL.
format: 1
name: The nodes needed for 10 PFLOP/s
rank_by: per_watt

workloads:
  - {name: HPL, run: hpl, target: 10 PFLOP/s}

offers:
  - {name: 4 x MI210, cluster: mi210-example, nodes: fewest}
  - {name: 8 x DCU BW1000, device: dcu-bw1000, devices_per_node: 8, network: ib-hdr, nodes: fewest}
  - {name: 8 x H100, device: h100, devices_per_node: 8, network: ib-ndr, nodes: fewest}
