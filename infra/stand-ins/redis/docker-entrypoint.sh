#!/usr/bin/env bash
# As in the official image, options or a .conf file go to redis-server, which never runs as root.
set -euo pipefail

case $1 in -* | *.conf) set -- redis-server "$@" ;; esac
if [[ $1 == redis-server && $EUID == 0 ]]; then
  set -- setpriv --reuid redis --regid redis --clear-groups "$@"
fi
exec "$@"
