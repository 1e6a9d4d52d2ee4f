# Mahone, at Saint Mary's University: a Grid Engine cluster with two fabrics that cannot be mixed.
cluster: mahone
dialect: sge
nodes:
  # cl001 and six more are out of service. That the six are cl037-cl042 is illustrative.
  - {names: "cl[002-036]", sockets: 2, cores_per_socket: 2, memory: 16G, features: [opteron285], switch: myrinet-2000}
  - {names: "cl[043-063]", sockets: 2, cores_per_socket: 2, memory: 16G, features: [opteron290], switch: myrinet-2000}
  - {names: "cl[064-079]", sockets: 2, cores_per_socket: 2, memory: 64G, features: [opteron2222], switch: myrinet-10g}
  - {names: "cl[080-141]", sockets: 2, cores_per_socket: 2, memory: 16G, features: [opteron2222], switch: myrinet-10g}
# They have no common parent, so no job spans them, whatever its dialect.
switches:
  - {name: myrinet-2000}
  - {name: myrinet-10g}
partitions:
  - {name: all.q, nodes: "cl[002-036,043-141]", default: true} # the name is illustrative
parallel_environments:
  - {name: ompi_2000, nodes: "cl[002-036,043-063]"}
  - {name: ompi, nodes: "cl[064-141]"}
