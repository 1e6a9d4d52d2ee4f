# NCSA's mercury: PBS, and storage that only some nodes reach. Memory sizes other than himem's, the
# number of himem nodes, and the transfer nodes are made up.
cluster: mercury
about: {title: Mercury, organization: NCSA}
dialect: torque
nodes:
  - {names: "io[001-128]", cpus: 2, memory: 4G, cpu_model: 1.3 GHz, features: [fastio, compute, ia64-compute]}
  - {names: "io[129-256]", cpus: 2, memory: 12G, cpu_model: 1.3 GHz, features: [fastio, himem, compute, ia64-compute]}
  - {names: "cpu[001-635]", cpus: 2, memory: 4G, cpu_model: 1.5 GHz, features: [fastcpu, compute, ia64-compute]}
  - {names: "dtn[1-2]", cpus: 2, memory: 4G}
  - {names: "login[1-2]", role: login}
partitions:
  - {name: batch, nodes: "cpu[001-635],io[001-256]", default: true}
filesystems:
  - name: home
    path: /home/ncsa/$USER
    type: nfs
    variable: TG_CLUSTER_HOME
    write_instead: gpfs
    quota: {user: 5G}
    backup: {repository: /backup/home, password_file: /etc/drover/home.password, schedule: daily}
  - name: scratch
    path: /scratch/$USER
    type: nfs
    size: 1T
    variable: TG_CLUSTER_SCRATCH
    purge: {after: 7d, schedule: daily}
  - name: gpfs
    path: /gpfs_scratch1/$USER
    type: gpfs
    size: 40T
    description: About 500 MB/s
    variable: TG_CLUSTER_GPFS
    transfer_nodes: "dtn[1-2]"
    purge: {after: 7d, schedule: daily}
  - name: san
    path: /gpfs_sanscratch/$USER
    type: gpfs
    size: 90T
    description: On the SAN, over 1 GB/s
    nodes: "io[001-256]"
    transfer_nodes: "dtn[1-2]"
    purge: {after: 7d, schedule: daily}
