#!/usr/bin/env bash
# Runs inside the guest of host.sh, and follows docs/operations.md and docs/cluster.md as an operator would.
set -Eeuo pipefail
trap 'journalctl --no-pager -n 30 -u "percept*" -u nats-server; echo "FAILED at line $LINENO: $BASH_COMMAND"; exit 1' ERR

readonly NATS=nats://127.0.0.1:4222

ok() {
  echo "ok: $*"
}

# stats MODEL FIELD
stats() {
  percept stats --model "$1" --json | jq -r ".$2"
}

has_examples() {
  [[ $(stats "$1" examples 2>/dev/null) -ge $2 ]]
}

await() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    ((SECONDS < deadline))
    sleep 0.5
  done
}

# are STATE UNIT...
are() {
  local unit
  for unit in "${@:2}"; do
    [[ $(systemctl is-active "$unit") == "$1" ]] || return 1
  done
}

# fails_with WORDS COMMAND...
fails_with() {
  if "${@:2}" 2>/tmp/said; then
    return 1
  fi
  grep -q "$1" /tmp/said
}

rows() {
  seq "$1" | awk '{ print $1 % 2, $1 % 97 ":1", 100 + $1 % 13 ":0.5" }'
}

install_the_release() {
  dpkg -i old/*.deb
  are active perceptd
  percept learn mail.csv --model mail --label kind --text body --algorithm auto
  percept predict mail.csv --model mail >scores
  systemctl stop perceptd && systemctl enable --now perceptd.socket

  install -d -o nats -g nats /var/lib/nats
  echo 'jetstream { store_dir: /var/lib/nats }' >>/etc/nats-server.conf
  systemctl restart nats-server
  echo 'FLAGS=--stream percept --models fed' >>/etc/perceptd/nats.env
  systemctl enable --now percept-nats
  await sh -c 'journalctl -u percept-nats | grep -q following'
  rows 100 | percept learn - --model fed --nats $NATS
  await has_examples fed 100
  ok "the release installs, starts from its socket, and follows a stream"
}

upgrade_under_load() {
  while [[ ! -e upgraded ]]; do
    rows 100 | tee -a sent
    sleep 0.2
  done | percept learn - --model load --algorithm auto --timeout 120 &
  local load=$! before
  await has_examples load 100
  before=$(systemctl show -P MainPID perceptd)
  dpkg --force-confold -i new/*.deb
  await has_examples load $(($(wc -l <sent) + 100))
  touch upgraded
  wait "$load"
  [[ $(systemctl show -P MainPID perceptd) != "$before" ]]
  are active perceptd.socket perceptd percept-nats
  [[ $(stats load examples) == "$(wc -l <sent)" ]]
  percept predict mail.csv --model mail | cmp - scores
  [[ $(stats mail roles.body) == text ]]
  rows 100 | percept learn - --model fed --nats $NATS
  await has_examples fed 200
  ok "an upgrade under load keeps the socket, the bridge, the scores, and each of $(wc -l <sent) examples once"
}

back_up_and_restore() {
  percept backup /var/tmp/perceptd.db
  [[ $(stat -c %a /var/tmp/perceptd.db) == 600 ]]
  percept drop --model mail
  systemctl stop percept-nats perceptd.socket perceptd
  mv /var/lib/perceptd /var/lib/perceptd.old
  install -D -o perceptd -g perceptd -m 600 /var/tmp/perceptd.db /var/lib/perceptd/state.db
  systemctl start perceptd.socket perceptd percept-nats
  percept predict mail.csv --model mail | cmp - scores
  ok "a backup from inside the sandbox is private, and restores"
}

follow_the_cgroup() {
  systemctl set-property --runtime perceptd MemoryMax=400M
  systemctl kill --signal=KILL perceptd
  await sh -c 'systemctl show -P StatusText perceptd | grep -q "of 100 MiB"'
  ok "systemd restarts it after a kill, and max-memory is a quarter of MemoryMax"
}

use_keys() {
  local name
  cp -a /etc/perceptd /tmp/without-keys
  for name in daemon bridge operator; do
    percept keygen /etc/perceptd/$name.key
    echo "$(cat /etc/perceptd/$name.key.pub) admin" >>/etc/perceptd/allow
  done
  chown perceptd /etc/perceptd/{daemon,bridge}.key
  printf 'key = /etc/perceptd/daemon.key\nallow = /etc/perceptd/allow\n' >>/etc/perceptd/perceptd.conf
  printf 'PERCEPT_KEY=/etc/perceptd/bridge.key\nPERCEPT_DAEMON_KEY=/etc/perceptd/daemon.key.pub\n' >>/etc/perceptd/nats.env
  systemctl restart perceptd percept-nats
  rows 100 | percept learn - --model fed --nats $NATS
  PERCEPT_KEY=/etc/perceptd/operator.key PERCEPT_DAEMON_KEY=/etc/perceptd/daemon.key.pub await has_examples fed 300
  systemctl reload perceptd
  echo 'no key' >>/etc/perceptd/allow
  fails_with failed systemctl reload perceptd
  are active perceptd
  rm -r /etc/perceptd
  mv /tmp/without-keys /etc/perceptd
  ok "the bridge uses its key, and a reload fails on a faulty allow list"
}

serve_https() {
  local request=(curl --silent --fail --cacert /etc/perceptd/cert.pem) url=https://localhost:7418
  cp -a /etc/perceptd /tmp/without-tokens
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
    -keyout /etc/perceptd/key.pem -out /etc/perceptd/cert.pem
  chown perceptd /etc/perceptd/key.pem
  : >/etc/perceptd/allow
  printf '%s\n' 'http = 0.0.0.0:7418' 'allow = /etc/perceptd/allow' 'tls-cert = /etc/perceptd/cert.pem' \
    'tls-key = /etc/perceptd/key.pem' >>/etc/perceptd/perceptd.conf
  systemctl restart perceptd
  "${request[@]}" $url/ | grep -q chart.js
  fails_with 401 "${request[@]}" --show-error $url/v1/models
  echo "$(percept token /tmp/shop.token) admin" >>/etc/perceptd/allow
  systemctl reload perceptd
  request+=(--header "Authorization: Bearer $(cat /tmp/shop.token)")
  await "${request[@]}" --request PUT $url/v1/models/web
  jq -n '{examples: [range(3000) | {x: {size: .}, y: 1}]}' | "${request[@]}" --data @- $url/v1/models/web/learn
  [[ $("${request[@]}" $url/v1/models/web | jq .examples) == 3000 ]]
  fails_with 'asks for a key' percept stats --model web
  rm -r /etc/perceptd
  mv /tmp/without-tokens /etc/perceptd
  ok "the sandboxed service serves the page and the API with TLS, a reload adds a token, and tcp is closed"
}

listen_on_ipc() {
  systemctl stop percept-nats perceptd.socket
  echo 'listen = ipc:///run/perceptd' >>/etc/perceptd/perceptd.conf
  systemctl restart perceptd
  setpriv --reuid=nobody --regid=perceptd --clear-groups percept list --address ipc:///run/perceptd
  fails_with 'permission denied' setpriv --reuid=nobody --regid=nogroup --clear-groups \
    percept list --address ipc:///run/perceptd
  sed -i '$d' /etc/perceptd/perceptd.conf
  systemctl stop perceptd
  systemctl start perceptd.socket percept-nats
  ok "ipc admits the group perceptd, and tells others why not"
}

before_the_cut() {
  install_the_release
  upgrade_under_load
  back_up_and_restore
  follow_the_cgroup
  use_keys
  serve_https
  listen_on_ipc
  sync # for this script's own files; the load below has only the daemon's syncs
  local count=0
  while rows 100 | percept learn - --model cut --algorithm auto 2>/dev/null; do
    echo "acknowledged $((count += 100)) examples"
  done
  false
}

purge() {
  dpkg --remove percept-nats perceptd
  are inactive perceptd.socket perceptd percept-nats
  fails_with . bash -c 'exec 3<>/dev/tcp/127.0.0.1/7410'
  dpkg --purge percept-nats perceptd libpercept-dev libpercept0
  [[ ! -e /etc/perceptd && -z $(find /etc/systemd -name 'percept*') && -s /var/lib/perceptd/state.db ]]
}

after_the_cut() {
  are active perceptd.socket percept-nats
  local kept
  kept=$(stats cut examples)
  ((kept >= ACKNOWLEDGED && kept <= ACKNOWLEDGED + 200))
  rows 100 >hundred.svm
  percept learn hundred.svm --model uncut --algorithm auto --epochs $((kept / 100))
  cmp <(percept export - --model cut) <(percept export - --model uncut)
  ok "after a power cut it has $kept examples of $ACKNOWLEDGED acknowledged, with the bits of an unbroken run"

  purge
  ok "removal stops all three units, and a purge leaves the models alone behind"
  dpkg -i new/*.deb
  are active perceptd
  are inactive perceptd.socket percept-nats
  percept predict mail.csv --model mail | cmp - scores
  purge
  ok "a fresh install starts, and finds those models"
  echo PASSED
}

echo
"$STAGE"
