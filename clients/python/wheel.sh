#!/usr/bin/env bash
# wheel.sh PYTHON FOLDER: makes a wheel of the checkout that needs nothing of the system but its C library.
# That Python must have meson-python, auditwheel and wheel.
set -euo pipefail
python=$1
out=$(realpath -m "$2")
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$python" -m pip -q wheel --no-deps --no-build-isolation --wheel-dir "$work/plain" .
"$python" -m auditwheel repair --strip --wheel-dir "$work/repaired" "$work"/plain/*.whl &>"$work/log" ||
  { cat "$work/log" >&2 && exit 1; }

# The libraries that were copied in, and Chart.js, come with their licences.
"$python" -m wheel unpack --dest "$work/tree" "$work"/repaired/*.whl >/dev/null
tree=$(echo "$work"/tree/*)
licences=$(echo "$tree"/*.dist-info)/licenses
mkdir -p "$licences"
for file in "$tree"/percept.libs/* chart.min.js; do
  name=$(basename "$file" | sed -E 's/-[0-9a-f]{8}\././')
  package=$(dpkg-query --search "/usr/*/$name" "/lib/*/$name" 2>/dev/null | sed -n '1s/:.*//p') || true
  cp "/usr/share/doc/$package/copyright" "$licences/$package"
done
cp -rL /usr/share/common-licenses "$licences" # to which those refer

# Nothing in it is built against Python, so it suits every version.
rm -rf "$out"
mkdir -p "$out"
"$python" -m wheel pack --dest-dir "$out" "$tree" >/dev/null
echo "$out/$("$python" -m wheel tags --remove --python-tag py3 --abi-tag none "$out"/*.whl)"
