#!/bin/sh
# Runs the local DynamoDB where SAM's containers can reach it: sam-local.sh db|api
# With "api" it also builds the functions and runs sam local start-api.
set -eu
mode=$1
port=${DYNAMODB_PORT:-8000}
api_port=${API_PORT:-3000}
state=${STATE_DIR:-.local}

fail() {
	echo "$1" >&2
	exit 1
}

[ "$mode" = db ] || command -v sam >/dev/null || fail "sam is not installed: install the AWS SAM CLI, or use \`make run\`, which needs only Go"
command -v docker >/dev/null || fail "docker is not installed: sam local needs it; \`make run\` and \`make invoke\` do not"
system=$(docker info --format '{{.OperatingSystem}}' 2>/dev/null) && [ -n "$system" ] ||
	fail "Docker is not running, or this user may not use it: sam local needs it; \`make run\` and \`make invoke\` do not"

# Docker Desktop forwards host.docker.internal to the loopback. Docker on Linux does not.
host=127.0.0.1
if [ "$(uname -s)" = Linux ] && [ "$system" != "Docker Desktop" ]; then
	host=$(docker network inspect bridge --format '{{range .IPAM.Config}}{{.Gateway}} {{end}}')
	host=${host%% *}
	[ -n "$host" ] || fail "Docker's bridge network has no gateway address for the local DynamoDB to listen on"
fi

mkdir -p "$state"
go build -o "$state/letsrealty" ./cmd/letsrealty
rm -f "$state/sam.env"
"$state/letsrealty" dev --addr 127.0.0.1:0 --dynamodb-addr "$host:$port" --env-file "$state/sam.env" >/dev/null &
engine=$!
trap 'kill "$engine" 2>/dev/null && wait "$engine"' EXIT
trap 'exit 0' INT TERM
until [ -f "$state/sam.env" ]; do
	kill -0 "$engine" 2>/dev/null || exit 1 # it has said why
	sleep 0.1
done

# From here on, sam and the functions have only the dummy credentials.
echo "export LETSREALTY_API_URL=http://127.0.0.1:$api_port" >>"$state/sam.env"
unset AWS_PROFILE AWS_DEFAULT_PROFILE AWS_SESSION_TOKEN
# shellcheck source=/dev/null
. "$state/sam.env"
echo "DynamoDB is at $AWS_ENDPOINT_URL_DYNAMODB, with a demo agency. In another shell: . $state/sam.env"
echo "API key: $LETSREALTY_API_KEY"

if [ "$mode" = db ]; then
	wait "$engine"
	exit
fi

printf '{"Parameters": {"AWS_ENDPOINT_URL_DYNAMODB": "http://host.docker.internal:%s"}}\n' "$port" >"$state/sam-local.json"
# A directory of its own, so that sam deploy can never pick up a build made for this host.
sam build --build-dir .aws-sam/local --parameter-overrides "Architecture=$LAMBDA_ARCH"
sam local start-api --template .aws-sam/local/template.yaml --port "$api_port" \
	--env-vars "$state/sam-local.json" --parameter-overrides "Architecture=$LAMBDA_ARCH"
