#!/usr/bin/env bash
# host.sh RELEASE: boots a Debian guest twice, with no network, and has guest.sh try the packages in it. Those of the
# git revision RELEASE are upgraded to those in build/packages. It needs root, to make the guest's files.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly RELEASE=$1 FOLDER=build/vm BOOT_S=1500
readonly ROOT=$FOLDER/root OLD=$FOLDER/$RELEASE/build/packages CONSOLE=$FOLDER/console

package_release() {
  [[ ! -d $OLD ]] || return 0
  mkdir -p "$FOLDER/$RELEASE"
  git archive "$RELEASE" | tar -x -C "$FOLDER/$RELEASE"
  "$FOLDER/$RELEASE/daemon/service/package.sh"
}

# What the packages need from Debian, with commas between.
dependencies() {
  local package
  for package in "$OLD"/*.deb build/packages/*.deb; do
    dpkg-deb --field "$package" Depends | tr , '\n'
  done | awk 'NF && $1 !~ /percept/ { print $1 }' | sort -u | paste -sd,
}

make_root() {
  local wanted
  wanted=systemd-sysv,udev,dbus,linux-image-cloud-amd64,nats-server,jq,curl,openssl,$(dependencies)
  [[ $wanted != "$(cat "$FOLDER/included" 2>/dev/null)" ]] || return 0
  echo "Installing Debian in $ROOT" >&2
  rm -rf "$ROOT"
  debootstrap --variant=minbase --include="$wanted" bookworm "$ROOT" >"$FOLDER/debootstrap.log"
  echo "$wanted" >"$FOLDER/included"
}

make_disk() {
  rm -rf "$ROOT/trial" "$FOLDER/disk"
  mkdir -p "$ROOT"/trial/{old,new}
  cp "$OLD"/*.deb "$ROOT/trial/old"
  cp build/packages/*.deb "$ROOT/trial/new"
  cp tests/vm/guest.sh docs/examples/mail.csv "$ROOT/trial"
  cp tests/vm/trial.service "$ROOT/etc/systemd/system"
  mkfs.ext4 -q -d "$ROOT" "$FOLDER/disk" 3G
}

# boot WORD...: the words reach guest.sh through the kernel's command line.
boot() {
  : >"$CONSOLE"
  qemu-system-x86_64 -accel tcg -cpu max -m 1536 -smp 2 -nic none -display none -no-reboot -serial "file:$CONSOLE" \
    -drive "file=$FOLDER/disk,format=raw,if=virtio" -kernel "$ROOT/vmlinuz" -initrd "$ROOT/initrd.img" \
    -append "root=/dev/vda rw quiet console=ttyS0 systemd.show_status=0 systemd.mask=serial-getty@ttyS0.service \
      systemd.wants=trial.service systemd.setenv=STAGE=$1 systemd.setenv=ACKNOWLEDGED=${2:-0}" &
  guest=$!
  trap 'kill -KILL "$guest" 2>/dev/null' EXIT
}

# Waits for the guest to print a line, and then cuts its power.
cut_power_at() {
  local deadline=$((SECONDS + BOOT_S))
  until grep -q "^$1" "$CONSOLE"; do
    if grep -q '^FAILED' "$CONSOLE" || ((SECONDS > deadline)) || ! kill -0 "$guest"; then
      tail -n 80 "$CONSOLE" >&2
      exit 1
    fi
    sleep 0.2
  done
  kill -KILL "$guest"
  wait "$guest" 2>/dev/null || true
  trap - EXIT
  grep '^ok' "$CONSOLE"
}

package_release
make_root
make_disk
boot before_the_cut
cut_power_at 'acknowledged 3000 '
boot after_the_cut "$(sed -n 's/^acknowledged \([0-9]*\) .*/\1/p' "$CONSOLE" | tail -n 1)"
cut_power_at PASSED
echo "The packages passed in the guest."
