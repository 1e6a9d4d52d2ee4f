cluster: sample
nodes: [{names: "n[1-2]", cpus: 4, memory: 4G}]
partitions: [{name: main, nodes: "n[1-2]", default: true}]
condos: [{name: physics, nodes: n2, users: [root]}]
filesystems: [{name: scratch, path: /tmp/drover-test-9o4uujum/scratch, scan: monthly 15 03:00, quota: {user: {bytes: 1G}}}]
