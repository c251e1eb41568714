#!/usr/bin/env bash
# Keeps the official image's contract for POSTGRES_USER, POSTGRES_DB, POSTGRES_PASSWORD,
# POSTGRES_PASSWORD_FILE and POSTGRES_INITDB_ARGS. It runs no initialisation scripts.
set -euo pipefail

[[ $1 != -* ]] || set -- postgres "$@"
[[ $1 == postgres ]] || exec "$@"

# The file is read at every start, so a missing one stops a database that exists, too.
if [[ ${POSTGRES_PASSWORD_FILE:-} ]]; then
  if [[ ${POSTGRES_PASSWORD:-} ]]; then
    echo "Set POSTGRES_PASSWORD or POSTGRES_PASSWORD_FILE, not both." >&2
    exit 1
  fi
  POSTGRES_PASSWORD=$(cat "$POSTGRES_PASSWORD_FILE")
  export POSTGRES_PASSWORD
  unset POSTGRES_PASSWORD_FILE
fi

mkdir -p "$PGDATA"
chmod 0700 "$PGDATA"
if [[ $EUID == 0 ]]; then
  chown -R postgres "$PGDATA"
  exec setpriv --reuid postgres --regid postgres --init-groups "$0" "$@"
fi

if [[ ! -s $PGDATA/PG_VERSION ]]; then
  owner=${POSTGRES_USER:-postgres}
  database=${POSTGRES_DB:-$owner}
  read -ra options <<<"${POSTGRES_INITDB_ARGS:-}"
  initdb --username "$owner" --pwfile <(echo "$POSTGRES_PASSWORD") "${options[@]}"
  echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
  echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
  # As in the official image, a first server answers on the socket only, and then stops.
  pg_ctl --options "-c listen_addresses=" --wait start
  [[ $database == postgres ]] || createdb --username "$owner" "$database"
  pg_ctl --mode fast --wait stop
fi
exec "$@"
