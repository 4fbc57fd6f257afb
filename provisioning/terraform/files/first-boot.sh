#!/bin/sh
# Readies a runner for `benchctl runner install`, once its policy is loaded. $1 is the proxy's URL.
set -eu

echo "Acquire::http::Proxy \"$1\";" >/etc/apt/apt.conf.d/90delta-bench-proxy

# The ruleset as it is before any stranger's code has run is the one that the agent expects.
ruleset=$(nft -s list ruleset)
echo "$ruleset" | grep -q '^table inet delta_bench'
hash=$(echo "$ruleset" | sha256sum | cut -d ' ' -f 1)
install -d /etc/systemd/system/delta-bench-agent.service.d
printf '[Service]\nEnvironment=DELTA_BENCH_EGRESS_POLICY_SHA256=%s\n' "$hash" \
  >/etc/systemd/system/delta-bench-agent.service.d/egress.conf

# As `benchctl security mode run-mode`, which is not installed yet, and which can undo this.
state=/var/lib/delta-bench/security-mode.state
install -d /var/lib/delta-bench /etc/delta-bench
if [ ! -e "$state" ]; then
  for unit in apt-daily.timer apt-daily-upgrade.timer unattended-upgrades.service \
    unattended-upgrades.timer; do
    enabled=$(systemctl is-enabled "$unit" 2>/dev/null || true)
    [ "${enabled:-not-found}" = not-found ] || echo "$unit|$enabled|$(systemctl is-active "$unit")"
  done >"$state.new"
  mv "$state.new" "$state"
fi
while IFS='|' read -r unit _; do
  systemctl stop "$unit"
  systemctl mask "$unit"
done <"$state"
echo run-mode >/etc/delta-bench/security-mode
