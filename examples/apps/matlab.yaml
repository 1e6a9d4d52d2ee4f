# Copy it to the folder `apps` of your cluster, and put in your own group and modules.
extends: desktop
title: MATLAB
description: The MATLAB desktop, for holders of a licence.
groups: [matlab]
fields:
  - {name: version, label: Version, choices: [R2024b, R2023b]}
modules: [matlab/$APP_VERSION]
needs: [matlab]
cpus: {default: 2, max: 16}
memory: {default: 8G, max: 64G}
time: {default: 2h, max: 6h}
command: |
  window_manager &
  exec matlab -desktop
