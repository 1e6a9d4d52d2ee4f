title: Desktop
description: A Linux desktop on a compute node, for programs that need a screen.
kind: desktop
cpus: 1
gpus: {max: 8}
time: 2h
# Apps that extend this one can call these.
setup: |
  run_first() {
    for program; do
      if command -v "$program" >/dev/null; then "$program"; return; fi
    done
    return 127
  }
  window_manager() { run_first xfwm4 marco openbox icewm fluxbox metacity mwm twm; }
needs: [xfce4-session or mate-session or startlxqt or xterm]
# The session of a login elsewhere has its own bus, which this one must not join.
command: |
  unset DBUS_SESSION_BUS_ADDRESS SESSION_MANAGER
  export XDG_RUNTIME_DIR=$DROVER_APP_FOLDER
  for session in xfce4-session mate-session startlxqt; do
    if command -v $session >/dev/null; then exec dbus-run-session $session; fi
  done
  window_manager &
  xsetroot -solid '#24423b' 2>/dev/null
  exec xterm -geometry 88x26+32+32 -fa Monospace -fs 11
