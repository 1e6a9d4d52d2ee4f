# Graham, at the University of Waterloo: a large cluster of unlike nodes, in islands of one fabric.
# Names, the order of the nodes, the size of each tier, quotas and accounts are illustrative.
cluster: graham
about:
  title: Graham
  organization: University of Waterloo
  description: A general-purpose cluster for work of every size, shared by yearly allocations.
time_zone: America/Toronto

x-node: &node {sockets: 2, cores_per_socket: 16, memory: 128G, tmp: 960G}
x-base: &base {<<: *node, description: base}
x-whole: &whole {<<: *base, whole_node_jobs_only: true}
x-large: &large {<<: *node, description: large, memory: 256G}
x-gpu: &gpu {<<: *node, description: gpu, gpus: {p100: 2}, gpu_model: P100 12 GB}
nodes:
  - {names: "login[1-3]", role: login, alias: graham.example.org}
  - {names: dtn1, cpus: 32, memory: 128G, description: Globus endpoint}
  - {<<: *whole, names: "gra[1-32]", switch: i1}
  - {<<: *whole, names: "gra[33-64]", switch: i2}
  - {<<: *whole, names: "gra[65-96]", switch: i3}
  - {<<: *whole, names: "gra[97-128]", switch: i4}
  - {<<: *whole, names: "gra[129-160]", switch: i5}
  - {<<: *whole, names: "gra[161-192]", switch: i6}
  - {<<: *whole, names: "gra[193-224]", switch: i7}
  - {<<: *whole, names: "gra[225-256]", switch: i8}
  - {<<: *base, names: "gra[257-288]", switch: i9}
  - {<<: *base, names: "gra[289-320]", switch: i10}
  - {<<: *base, names: "gra[321-352]", switch: i11}
  - {<<: *base, names: "gra[353-384]", switch: i12}
  - {<<: *base, names: "gra[385-416]", switch: i13}
  - {<<: *base, names: "gra[417-448]", switch: i14}
  - {<<: *base, names: "gra[449-480]", switch: i15}
  - {<<: *base, names: "gra[481-512]", switch: i16}
  - {<<: *base, names: "gra[513-544]", switch: i17}
  - {<<: *base, names: "gra[545-576]", switch: i18}
  - {<<: *base, names: "gra[577-608]", switch: i19}
  - {<<: *base, names: "gra[609-640]", switch: i20}
  - {<<: *base, names: "gra[641-672]", switch: i21}
  - {<<: *base, names: "gra[673-704]", switch: i22}
  - {<<: *base, names: "gra[705-736]", switch: i23}
  - {<<: *base, names: "gra[737-768]", switch: i24}
  - {<<: *base, names: "gra[769-800]", switch: i25}
  - {<<: *large, names: "gra[801-832]", switch: i26}
  - {<<: *large, names: "gra[833-856]", switch: i27}
  - {<<: *node, names: "gra[857-880]", switch: i28, description: bigmem500, memory: 512G}
  - {<<: *node, names: "gra[881-883]", switch: i28, description: bigmem3000, sockets: 4, memory: 3T}
  - {<<: *gpu, names: "gra[884-915]", switch: i29}
  - {<<: *gpu, names: "gra[916-947]", switch: i30}
  - {<<: *gpu, names: "gra[948-979]", switch: i31}
  - {<<: *gpu, names: "gra[980-1011]", switch: i32}
  - {<<: *gpu, names: "gra[1012-1043]", switch: i33}

# An island of 32 nodes, or 1,024 cores, is non-blocking. Between islands the blocking is 8:1.
switches:
  - {name: core, network: InfiniBand}
  - {name: i1, parent: core}
  - {name: i2, parent: core}
  - {name: i3, parent: core}
  - {name: i4, parent: core}
  - {name: i5, parent: core}
  - {name: i6, parent: core}
  - {name: i7, parent: core}
  - {name: i8, parent: core}
  - {name: i9, parent: core}
  - {name: i10, parent: core}
  - {name: i11, parent: core}
  - {name: i12, parent: core}
  - {name: i13, parent: core}
  - {name: i14, parent: core}
  - {name: i15, parent: core}
  - {name: i16, parent: core}
  - {name: i17, parent: core}
  - {name: i18, parent: core}
  - {name: i19, parent: core}
  - {name: i20, parent: core}
  - {name: i21, parent: core}
  - {name: i22, parent: core}
  - {name: i23, parent: core}
  - {name: i24, parent: core}
  - {name: i25, parent: core}
  - {name: i26, parent: core}
  - {name: i27, parent: core}
  - {name: i28, parent: core}
  - {name: i29, parent: core}
  - {name: i30, parent: core}
  - {name: i31, parent: core}
  - {name: i32, parent: core}
  - {name: i33, parent: core}

# A job names no partition: the shorter it is, the more of the nodes it may use.
partitions:
  - {name: 3h, nodes: "gra[1-1043]", default: true, max_time: 3h, default_time: 1h}
  - {name: 12h, nodes: "gra[33-1043]", default: true, max_time: 12h}
  - {name: 24h, nodes: "gra[65-736,801-1011]", default: true, max_time: 24h}
  - {name: 72h, nodes: "gra[129-608,801-979]", default: true, max_time: 72h}
  - {name: 168h, nodes: "gra[193-448,833-947]", default: true, max_time: 168h}

fair_share: {half_life: 7d}
accounts:
  # Won in the yearly competition.
  - {name: rrg-physics, share: 2000, groups: [physics], budget: {core_hours: 17500000, from: 2026-04-01, every: year}}
  - {name: rrg-chemistry, share: 1000, groups: [chemistry], budget: {core_hours: 8700000, from: 2026-04-01, every: year}}
  # The rest use what is left.
  - {name: def-biology, opportunistic: true, groups: [biology]}

filesystems:
  - {name: home, path: /home/$USER, variable: HOME, quota: {user: 50G}}
  - name: scratch
    path: /scratch/$USER
    size: 3P
    variable: SCRATCH
    transfer_nodes: dtn1
    globus: &globus {endpoint: 00000000-0000-0000-0000-000000000000, name: Graham}
    purge: {after: 60d, notice: 14d, schedule: monthly 15 03:00}
  - name: project
    path: /project/$GROUP
    variable: PROJECT
    description: Persistent, and not meant for parallel I/O
    transfer_nodes: dtn1
    globus: *globus
    write_instead: scratch
    quota: {group: 1T}
