# A small site that uses most keys. See docs/site-file.md.
cluster: example
administrators: {users: [root], groups: [hpc]}
operators: {groups: [helpdesk]}
nodes:
  - {names: "login[1-2]", role: login, address: "10.0.0.[2-3]"}
  - {names: "n[1-4]", address: "10.0.1.[1-4]", cpus: 32, memory: 128G, tmp: 400G}
  - names: "g[1-2]"
    address: "10.0.2.[1-2]"
    cpus: 32
    memory: 187G
    tmp: 900G
    gpus: {v100: 4}
    gpu_devices: "/dev/nvidia[0-3]"
partitions:
  - {name: main, nodes: "n[1-4]", default: true, default_time: 3h, max_time: 21d}
  - {name: gpu, nodes: "g[1-2]", default_time: 1h, max_time: 2d}
licences: {matlab: 10}
node_timeout: 5m
tmp_folder: /var/tmp
max_processes: 16384
limits: {memlock: unlimited, nofile: 65536, stack: unlimited}
hooks:
  prolog: /etc/drover/prolog
  epilog: /etc/drover/epilog
  health_check: /etc/drover/health
  health_check_period: 5m
  timeout: 5m
  submit: /etc/drover/submit
  submit_timeout: 10s
mail: {program: /usr/sbin/sendmail, from: hpc@example.org, domain: example.org}
software:
  lmod: /usr/share/lmod/lmod/init
  stacks:
    - {name: "2027", module_path: [/opt/modules], load: [gcc]}
  apptainer: /usr/bin/apptainer
  container_binds: [/home, /scratch]
