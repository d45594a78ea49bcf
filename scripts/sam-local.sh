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
# Another run may be using sam.env, so this one has files of its own until it has its ports.
env_file=$state/sam.env.$$
errors=$state/sam.errors.$$
engine=
stop_engine() {
	if [ -n "$engine" ] && kill "$engine" 2>/dev/null; then wait "$engine" || true; fi
	rm -f "$env_file" "$errors"
}
trap stop_engine EXIT
trap 'exit 0' INT TERM

# start_engine API_ADDRESS DYNAMODB_ADDRESS
start_engine() {
	"$state/letsrealty" dev --addr "$1" --dynamodb-addr "$2" --env-file "$env_file" >/dev/null 2>"$errors" &
	engine=$!
	until [ -f "$env_file" ]; do
		kill -0 "$engine" 2>/dev/null || case $(cat "$errors") in
		*"in use"*--addr) fail "port $api_port is taken: stop the \`make run\` or \`make sam-local\` that has it, or set API_PORT" ;;
		*"in use"*) fail "port $port is taken: stop the \`make run\`, \`make sam-local\` or \`make sam-db\` that has it, or set DYNAMODB_PORT" ;;
		*) fail "$(cat "$errors")" ;;
		esac
		sleep 0.1
	done
}

if [ "$mode" = api ]; then
	# A short run on sam's port finds out now, and not after the build, whether that port is free.
	start_engine "127.0.0.1:$api_port" 127.0.0.1:0
	stop_engine
fi
start_engine 127.0.0.1:0 "$host:$port"
echo "export LETSREALTY_API_URL=http://127.0.0.1:$api_port" >>"$env_file"
mv "$env_file" "$state/sam.env"

# From here on, sam and the functions have only the dummy credentials.
unset AWS_PROFILE AWS_DEFAULT_PROFILE AWS_SESSION_TOKEN
# shellcheck source=/dev/null
. "$state/sam.env"
echo "DynamoDB is at $AWS_ENDPOINT_URL_DYNAMODB, with a demo agency. In another shell: . $state/sam.env"
echo "API key: $LETSREALTY_API_KEY"

if [ "$mode" = db ]; then
	wait "$engine"
	exit
fi

printf '{"Parameters": {"AWS_ENDPOINT_URL_DYNAMODB": "http://host.docker.internal:%s"}}\n' "${AWS_ENDPOINT_URL_DYNAMODB##*:}" >"$state/sam-local.json"
# A directory of its own, so that sam deploy can never pick up a build made for this host.
sam build --build-dir .aws-sam/local --parameter-overrides "Architecture=$LAMBDA_ARCH"
# SAM looks for samconfig.toml beside this template and finds none, so every setting is passed here.
sam local start-api --template .aws-sam/local/template.yaml --port "$api_port" \
	--env-vars "$state/sam-local.json" --parameter-overrides "Architecture=$LAMBDA_ARCH" \
	--add-host host.docker.internal:host-gateway --region "$AWS_REGION"
