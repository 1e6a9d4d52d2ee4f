# Copy it to the folder `apps` of your cluster, and put in your own group and modules.
extends: desktop
title: GaussView
description: Build molecules and look at Gaussian's results.
groups: [gaussian]
fields:
  - {name: file, label: File to open, help: "An input, log or checkpoint file."}
modules: [gaussian]
needs: [gview]
cpus: {default: 1, max: 4}
memory: {default: 4G, max: 16G}
gpus: {max: 0}
time: {default: 2h, max: 6h}
command: |
  window_manager &
  exec gview ${APP_FILE:+"$APP_FILE"}
