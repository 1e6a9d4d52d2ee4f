title: Jupyter
description: Notebooks in JupyterLab, or else in the classic Jupyter Notebook.
kind: web
needs: [jupyter-lab or jupyter-notebook]
cpus: 1
gpus: {max: 8}
time: 2h
fields:
  - name: folder
    label: Folder
    help: The top of Jupyter's file browser. By default it is your home.
# Only its owner can reach the socket, so Jupyter needs no token. Its runtime folder holds the
# kernels' sockets too: with TCP, their output would be open to every user of the node.
command: |
  program=jupyter-lab server=ServerApp
  if ! command -v $program >/dev/null; then
    program=jupyter-notebook
    case $($program --version) in [0-6].*) server=NotebookApp ;; esac
  fi
  folder=${APP_FOLDER:-$HOME}
  cd -- "${folder/#\~/$HOME}" || exit
  export JUPYTER_RUNTIME_DIR=$DROVER_APP_FOLDER
  # A socket's path has 107 bytes at most, and a kernel's adds 50 to this.
  if [ ${#JUPYTER_RUNTIME_DIR} -gt 50 ]; then
    exec 9<"$DROVER_APP_FOLDER"
    JUPYTER_RUNTIME_DIR=/proc/$$/fd/9
  fi
  exec $program --no-browser --allow-root \
    --$server.sock="$DROVER_APP_SOCKET" --$server.base_url="$DROVER_APP_BASE" \
    --$server.token= --$server.password= --$server.allow_remote_access=True \
    --$server.trust_xheaders=True --KernelManager.transport=ipc
