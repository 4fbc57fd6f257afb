#!/bin/sh
# Waits for the new instance $1 to be ready. Until then it is locked, and a disk that can't be
# attached would be tainted.
set -eu
api=${VULTR_API_URL:-https://api.vultr.com/v2}
deadline=$(($(date +%s) + 900))
until printf 'Authorization: Bearer %s\n' "$VULTR_API_KEY" |
  curl --silent --show-error --max-time 30 --header @- "$api/instances/$1" |
  grep -Eq '"server_status": ?"ok"'; do
  [ "$(date +%s)" -lt "$deadline" ] || { echo "The instance $1 is not ready after 15 minutes." && exit 1; }
  sleep 3
done
