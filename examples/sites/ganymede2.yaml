# Ganymede2, at UT Dallas: departments buy nodes, and one team runs them as one cluster.
# The totals are the site's. The split among condos, all names, dates and sizes are illustrative.
cluster: ganymede2
about:
  title: Ganymede2
  organization: The University of Texas at Dallas
  description: A condo cluster. Each owner has a queue of their own, and everyone else uses what is idle.
  operating_system: Rocky Linux
time_zone: America/Chicago
baseline: {os: "rocky *"}
inventory: {min_warranty: 5y}
hooks: {reboot: /etc/drover/reboot, power_off: /etc/drover/power-off}
software: {container_binds: [/scratch]}
switches: [{name: fabric}]

# Bought with five years of warranty, which `drover inventory` extends. It also sets retirements.
x-old: &old {purchased: 2023-09-01, warranty_ends: 2028-08-31}
x-new: &new {purchased: 2026-03-01, warranty_ends: 2031-02-28}
x-node: &node {sockets: 2, cores_per_socket: 32, memory: 512G, switch: fabric}
nodes:
  - {names: "login[1-2]", role: login, alias: ganymede2.example.org}
  - {<<: [*node, *old], names: "c[01-60]", memory: 256G}
  - {<<: [*node, *new], names: "c[61-97]"}
  - {<<: [*node, *old], names: "g[01-17]", gpus: {a100: 4}}
  - {<<: [*node, *new], names: "g[18-29]", gpus: {h100: 4}, cores_per_socket: 24}

portal: {nodes: "login[1-2]", names: ganymede2.example.org}

partitions:
  - {name: cpu-preempt, nodes: "c[01-97]", guest: true, default: true, max_time: 7d}
  - {name: gpu-preempt, nodes: "g[01-29]", guest: true, max_time: 7d, limits: {minimum: {gpus: 1}}}

# An owner's job starts at once. Guests in its way are terminated, or suspended.
condos:
  - {name: aerospace, nodes: "c[01-05]", groups: [aerospace], preempt: cancel}
  - {name: astronomy, nodes: "c[06-10]", groups: [astronomy], preempt: cancel}
  - {name: bioengineering, nodes: "c[11-15]", groups: [bioengineering], preempt: suspend}
  - {name: biology, nodes: "c[16-20]", groups: [biology], preempt: cancel}
  - {name: chemistry, nodes: "c[21-25]", groups: [chemistry], preempt: cancel}
  - {name: computer-science, nodes: "c[26-30]", groups: [computer-science], preempt: cancel}
  - {name: economics, nodes: "c[31-35]", groups: [economics], preempt: suspend}
  - {name: electrical, nodes: "c[36-40]", groups: [electrical], preempt: cancel}
  - {name: geosciences, nodes: "c[41-45]", groups: [geosciences], preempt: cancel}
  - {name: linguistics, nodes: "c[46-50]", groups: [linguistics], preempt: cancel}
  - {name: management, nodes: "c[51-55]", groups: [management], preempt: suspend}
  - {name: materials, nodes: "c[56-60]", groups: [materials], preempt: cancel}
  - {name: mathematics, nodes: "c[61-65]", groups: [mathematics], preempt: cancel}
  - {name: mechanical, nodes: "c[66-70]", groups: [mechanical], preempt: cancel}
  - {name: nanoscience, nodes: "c[71-75]", groups: [nanoscience], preempt: suspend}
  - {name: physics, nodes: "c[76-82]", groups: [physics], preempt: cancel}
  - {name: policy, nodes: "c[83-87]", groups: [policy], preempt: cancel}
  - {name: psychology, nodes: "c[88-92]", groups: [psychology], preempt: cancel}
  - {name: statistics, nodes: "c[93-97]", groups: [statistics], preempt: suspend}
  - {name: arts, nodes: "g[01-04]", groups: [arts], preempt: cancel}
  - {name: cognition, nodes: "g[05-08]", groups: [cognition], preempt: cancel}
  - {name: imaging, nodes: "g[09-12]", groups: [imaging], preempt: cancel}
  - {name: learning, nodes: "g[13-16]", groups: [learning], preempt: cancel}
  - {name: neuroscience, nodes: "g[17-20]", groups: [neuroscience], preempt: cancel}
  - {name: robotics, nodes: "g[21-24]", groups: [robotics], preempt: cancel}
  - {name: vision, nodes: "g[25-29]", groups: [vision], preempt: cancel}

filesystems:
  - {name: home, path: /home/$USER, type: moosefs, quota: {user: 50G}}
  - {name: scratch, path: /scratch/$USER, type: weka, variable: SCRATCH}
