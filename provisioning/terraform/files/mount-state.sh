#!/bin/sh
# Puts the controller's folder on the disk $1, which outlives the machine. Safe to repeat.
set -eu
disk=$1
folder=/var/lib/delta-bench-controller
unit=delta-bench-controller.service

if ! mountpoint --quiet "$folder"; then
  # It is attached only once the machine exists.
  timeout 300 sh -c "until [ -b '$disk' ]; do sleep 1; done" ||
    { echo "$disk is not attached. Run \`benchctl provision apply\` again." >&2 && exit 1; }
  systemctl stop "$unit"
  # Status 2 means that nothing is on it. Then it starts as a copy of the folder.
  blkid --probe "$disk" >/dev/null || { [ $? = 2 ] && mkfs.ext4 -q -d "$folder" "$disk"; }
  grep -q " $folder " /etc/fstab || echo "$disk $folder ext4 nofail 0 2" >>/etc/fstab
  systemctl daemon-reload
  mount "$folder"
fi
# A new machine may have given the user another number.
chown -R delta-bench-controller: "$folder"
chmod 700 "$folder"
