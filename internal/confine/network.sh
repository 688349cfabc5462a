# fleet writes this file, and Claude Code runs it before each command of a confined role that lists a host.
# It grants nothing, since the sandbox's proxy still judges every connection.
if [ -n "${SANDBOX_RUNTIME-}" ] && [ -n "${HTTP_PROXY-}" ]; then
	# Node ignores the proxy unless it is asked to use it.
	export NODE_USE_ENV_PROXY="${NODE_USE_ENV_PROXY-1}"
	# The sandbox also exempts private addresses from the proxy, though it has no other route to them.
	export no_proxy=localhost,127.0.0.1,::1 NO_PROXY=localhost,127.0.0.1,::1

	# On Linux each command has a network of its own, in which nothing listens yet.
	[ ! -r /proc/net/tcp ] || (
		await_port() {
			listening=$(printf ':%04X 0*:0000 0A' "$1")
			tries=0
			until command grep -qs "$listening" /proc/net/tcp /proc/net/tcp6 || [ "$tries" -ge 1000 ]; do
				tries=$((tries + 1))
				sleep 0.01
			done
		}

		proxy=${HTTP_PROXY#*://}
		proxy=${proxy%/}
		options=proxyport=${proxy##*:}
		case $proxy in
		*@*) options=$options,proxyauth=${proxy%@*} ;;
		esac

		# Claude Code starts a command without waiting for the proxy.
		await_port "${proxy##*:}"

		# Programs go to loopback directly, so each listed port gets a relay to the proxy. It ends with the command.
		for address in $(printf %s "${FLEET_LOOPBACK-}"); do
			port=${address##*:}
			socat -t 60 "TCP4-LISTEN:$port,bind=127.0.0.1,fork,reuseaddr,backlog=128" \
				"PROXY:127.0.0.1:$address,$options" &
			await_port "$port"
		done
	) </dev/null >/dev/null 2>&1
fi
