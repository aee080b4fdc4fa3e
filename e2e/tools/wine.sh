#!/usr/bin/env bash
# Runs `go test`, with the given arguments, on a Windows build under Wine. It installs Wine if it can.
#
# Wine 8 has three faults that stop Go's tests. Each is worked round below, where it is named.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
home=${EKSAUTH_RIG:-${XDG_CACHE_HOME:-$HOME/.cache}/eksauth-rig}/wine
# With these overrides, Wine does not offer to download .NET and a browser engine.
export WINEPREFIX=$home/prefix WINEDLLOVERRIDES='mscoree=;mshtml=' WINEDEBUG=-all LC_ALL=C.UTF-8
unset DISPLAY WAYLAND_DISPLAY

# `go test` calls this script again, with --exec, for each test binary.
if [ "${1:-}" = --exec ]; then
	shift
	# Wine's services would hold a pipe open long after the test, so the output goes through a file.
	log=$(mktemp)
	trap 'cat "$log"; rm -f "$log"' EXIT
	# With a random heap address, about one start in a thousand exits 1 in silence.
	setarch -R wine "$@" </dev/null >"$log" 2>&1
	exit
fi

if ! type -P wine ld >/dev/null; then
	if [ "$(id -u)" != 0 ] || ! type -P apt-get >/dev/null; then
		echo "the Windows tests need Wine and ld: on Debian or Ubuntu, run 'sudo apt-get install wine wine64 binutils'" >&2
		exit 1
	fi
	apt-get update --quiet >&2
	DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends wine wine64 binutils >&2
fi

if [ ! -e "$home/.complete" ]; then
	echo "setting up Wine in $home" >&2
	mkdir -p "$WINEPREFIX"
	wine wineboot --init </dev/null >"$home/setup.log" 2>&1 || { cat "$home/setup.log" >&2 && exit 1; }

	# Go needs ProcessPrng, which Wine lacks before version 9. This library forwards it to a function that Wine has.
	library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
	if [ ! -e "$library" ]; then
		printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$home/prng.def"
		ld -m i386pep --shared -e 0 -o "$library" "$home/prng.def"
	fi

	# os.RemoveAll fails under Wine, and so would every t.TempDir. Go has a switch for its own tests that makes it
	# delete files in the older way, and only the standard library can reach that switch.
	cat >"$home/remove_all.go" <<-GO
		package testing

		import "internal/syscall/windows"

		func init() { windows.TestDeleteatFallback = true }
	GO
	touch "$home/.complete"
fi

overlay=$(mktemp)
trap 'rm -f "$overlay"' EXIT
printf '{"Replace": {"%s": "%s"}}\n' "$(go env GOROOT)/src/testing/wine_windows.go" "$home/remove_all.go" >"$overlay"
GOOS=windows GOARCH=amd64 go test -overlay "$overlay" -exec "'$here/wine.sh' --exec" "$@"
