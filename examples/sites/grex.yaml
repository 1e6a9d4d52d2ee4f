# Grex, at the University of Manitoba: a community cluster, whose contributed nodes anyone may use.
# The names of nodes, partitions, groups and stacks are illustrative, as is all that is marked so.
cluster: grex
about:
  title: Grex
  organization: University of Manitoba
  description: A community cluster. Research groups contribute nodes, and lend them while they are idle.
time_zone: America/Winnipeg
submitters: {groups: [umanitoba, collaborators]}

x-compute: &compute {tmp: 100G} # illustrative
x-v100: &v100 {<<: *compute, cpus: 32, memory: 187G, gpus: {v100: 4}, features: [avx512], switch: edr}
x-a30: &a30 {<<: *compute, memory: 500G, gpu_model: A30, switch: edr}
nodes:
  - {names: "login[1-2]", role: login, alias: grex.example.org}
  - {names: login3, role: login, description: has AVX-512}
  - {names: portal1, role: login, serves: portal}
  # They are due to be retired. The date is illustrative.
  - {<<: *compute, names: "n[001-312]", cpus: 12, memory: 48G, cpu_model: Intel Xeon 5560,
     features: [nehalem], switch: qdr, retires: 2040-01-01}
  - {<<: *compute, names: "n[313-324]", cpus: 40, memory: 384G, cpu_model: Intel,
     features: [avx512, largemem], switch: edr}
  - {<<: *compute, names: "n[325-366]", cpus: 52, memory: 188G, cpu_model: Intel Xeon 6230R,
     features: [avx512, cascadelake], switch: edr}
  - {<<: *compute, names: "n[367-371]", cpus: 168, memory: 1500G, cpu_model: AMD EPYC 9634,
     features: [avx512, genoa], switch: hdr, owner: an agriculture group}
  - {<<: *v100, names: "g[01-02]", gpu_model: V100 32 GB}
  - {<<: *v100, names: "g[03-05]", gpu_model: V100 16 GB, owner: physics}
  - {<<: *v100, names: g06, cpus: 48, memory: 1500G, gpus: {v100: 16}, gpu_model: V100 32 GB,
     description: NVSwitch, owner: computer science}
  - {<<: *a30, names: "g[07-08]", cpus: 18, gpus: {a30: 2}, owner: the agriculture faculty}
  - {<<: *a30, names: "g[09-10]", cpus: 32, gpus: {a30: 4}, owner: an agriculture group}

# MATLAB and GaussView, for their groups and at most 6 hours, are the files of examples/apps.
# The status page, at /status, needs no log-in.
portal: {nodes: portal1, names: portal.grex.example.org}

# Illustrative: a job may span EDR and HDR, but not QDR and either; and the GPU nodes are on EDR.
switches:
  - {name: qdr, network: "QDR InfiniBand, 40 Gb/s"}
  - {name: edr, parent: core, network: "EDR InfiniBand, 100 Gb/s"}
  - {name: hdr, parent: core, network: "HDR InfiniBand, 100 Gb/s"}
  - {name: core}

x-times: &times {default_time: 3h, max_time: 21d}
x-guests: &guests {guest: true, default_time: 3h, max_time: 7d}
partitions:
  - {<<: *times, name: compute, nodes: "n[001-366]", default: true}
  - {<<: *times, name: gpu, nodes: "g[01-02]", limits: {minimum: {gpus: 1}}}
  - {<<: *guests, name: cpu-guest, nodes: "n[367-371]"}
  - {<<: *guests, name: gpu-guest, nodes: "g[03-10]", limits: {minimum: {gpus: 1}, per_job: {gpus: 1}}}

# A guest has an hour before it can be preempted. For an hour's notice, use `grace` instead.
x-terms: &terms {<<: *times, preempt: requeue, min_run: 1h}
condos:
  - {<<: *terms, name: agri-group, nodes: "n[367-371],g[09-10]", groups: [agri-group]}
  - {<<: *terms, name: agriculture, nodes: "g[07-08]", groups: [agriculture]}
  - {<<: *terms, name: physics, nodes: "g[03-05]", groups: [physics]}
  - {<<: *terms, name: cs, nodes: g06, groups: [cs]}

accounts:
  - {name: root, limits: {per_user: {queued_jobs: 4000}}}
  - {name: rac-physics, share: 800, groups: [physics]} # has an award
  - {name: unawarded, opportunistic: true, limits: {per_account: {cpus: 400, cpu_minutes: 4000000}}}
  - {name: def-cs, parent: unawarded, groups: [cs]}
  - {name: def-agriculture, parent: unawarded, groups: [agriculture, agri-group]}

software:
  stacks:
    - {name: local, module_path: [/global/software/modules]}
    - {name: national, module_path: [/global/software/national/modules]}

filesystems:
  - {name: home, path: /home/$USER, type: nfs, size: 15T, description: NFSv4 over RDMA,
     quota: {user: {bytes: 100G, files: 500000}}}
  - {name: scratch, path: /global/scratch/$USER, type: lustre, size: 418T, variable: SCRATCH,
     quota: {user: 4T}}
  # Each group's quota is allocated. These are illustrative.
  - {name: project, path: /project/$GROUP, type: lustre, size: 2P, variable: PROJECT,
     quota: {group: 5T, groups: [{name: physics, bytes: 40T}]}}
