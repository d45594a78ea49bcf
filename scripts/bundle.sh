#!/bin/sh
# Builds a function's bundle: bundle.sh PACKAGE DIRECTORY
#
# sam build does not tell a Makefile the template's Architecture, and one build serves
# both sam local and sam deploy. So unless LAMBDA_ARCH names an architecture, the bundle
# has a binary for each, and its bootstrap starts the one that fits.
set -eu
package=$1
directory=${2:?ARTIFACTS_DIR is not set}

compile() {
	CGO_ENABLED=0 GOOS=${LAMBDA_OS:-linux} GOARCH=$1 \
		go build -tags lambda.norpc -trimpath -buildvcs=false -ldflags '-s -w' -o "$directory/$2" "$package"
}

mkdir -p "$directory"
rm -f "$directory/bootstrap" "$directory/bootstrap-aarch64" "$directory/bootstrap-x86_64"
case ${LAMBDA_ARCH:-} in
arm64) compile arm64 bootstrap ;;
x86_64) compile amd64 bootstrap ;;
"")
	compile arm64 bootstrap-aarch64
	compile amd64 bootstrap-x86_64
	# shellcheck disable=SC2016 # expanded when the function starts
	printf '%s\n' '#!/bin/sh' 'exec "${0%/*}/bootstrap-$(uname -m)"' >"$directory/bootstrap"
	chmod +x "$directory/bootstrap"
	;;
*)
	echo "LAMBDA_ARCH must be arm64 or x86_64, not $LAMBDA_ARCH" >&2
	exit 2
	;;
esac
