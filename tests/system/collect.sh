#!/bin/sh
# fleet --hosts, through ClusterShell and ssh, to servers that the test starts on loopback addresses.
. "$(dirname "$0")/../support/harness.sh"
needs clush ssh /usr/sbin/sshd
static=$(dirname "$NUMALENS")/package/numalens
[ -x "$static" ] || skip "there is no static binary; ./dev package makes one"
! PATH=/usr/bin:/bin:/usr/local/bin command -v numalens >/dev/null || skip "numalens is installed, so the test cannot have a host without it"
[ "$(id -u)" -ne 0 ] || mkdir -p /run/sshd
ssh-keygen -q -t ed25519 -N '' -f "$work/key"
mkdir "$work/clustershell" "$work/saved"
# With maxrc, clush exits with the worst status of any host.
printf '[Main]\nmaxrc: yes\nssh_options: -F %s\n' "$work/ssh_config" >"$work/clustershell/clush.conf"
export XDG_CONFIG_HOME="$work"

# serve NAME: its home, and the first directory of its PATH, is $work/NAME.
address=10
serve() {
    mkdir "$work/$1"
    address=$((address + 1)) port=$((20000 + $$ % 10000))
    /usr/sbin/sshd -D -e -f /dev/null -h "$work/key" -o "ListenAddress=127.0.0.$address:$port" -o PidFile=none \
        -o "AuthorizedKeysFile=$work/key.pub" -o StrictModes=no -o PasswordAuthentication=no -o UsePAM=yes \
        -o "SetEnv=HOME=$work/$1 PATH=$work/$1:/usr/bin:/bin" 2>"$work/$1.log" &
    server=$!
    until grep -q listening "$work/$1.log"; do
        kill -0 "$server" || skip "sshd does not start: $(tail -n 1 "$work/$1.log")"
        sleep 0.05
    done
    printf 'Host %s\n HostName 127.0.0.%s\n Port %s\n IdentityFile %s\n IdentitiesOnly yes\n IdentityAgent none\n UserKnownHostsFile %s\n StrictHostKeyChecking no\n ProxyCommand none\n' \
        "$1" "$address" "$port" "$work/key" "$work/known" >>"$work/ssh_config"
}

for host in db01 db02 bare failing garbled; do
    serve "$host"
    started="$started $server"
done
ln -s "$static" "$work/db01/numalens"
ln -s "$static" "$work/db02/numalens"
printf '#!/bin/sh\necho "numalens: no luck" >&2\nexit 1\n' >"$work/failing/numalens"
printf '#!/bin/sh\necho "{ 1"\n' >"$work/garbled/numalens"
chmod +x "$work/failing/numalens" "$work/garbled/numalens"
serve down
kill "$server" && wait "$server"
serve hanging
hanging=$server
# Any other name, such as an invalid one that got through, reaches no host.
printf 'Host *\n ProxyCommand false\n' >>"$work/ssh_config"
kill -STOP "$hanging"
trap 'kill -KILL $hanging; kill $started; rm -rf "$work"' EXIT

left_out() { holds ".fleet.left_out[] | select(.name == \"$1\") | .reason | test(\"$2\")"; }

echo old >"$work/saved/down.json"
run 0 fleet --hosts 'db[01-02],bare,failing,garbled,down,hanging' --save "$work/saved" --timeout 8s --json
holds '.fleet | .groups[0].range == "db[01-02]" and (.left_out | length) == 5'
left_out bare 'give --copy'
left_out failing 'status 1: numalens: no luck'
left_out garbled 'not valid JSON'
left_out down 'unreachable: .*refused'
left_out hanging 'no answer within 8 s'
expect 'only the new snapshots' [ "$(cd "$work/saved" && echo * "$(cat down.json)")" = 'db01.json db02.json down.json old' ]
run 0 topo --from "$work/saved/db02.json" --json
holds '.host.collected_as == "db02" and .measurements == []'
run 0 fleet "$work/saved"
shows 'db[01-02]'

refuses 2 'needs the static binary' fleet --hosts bare --copy
NUMALENS=$static
run 0 fleet --hosts bare,down --copy --measure --save "$work/measured" --json
holds '.fleet.groups[0].range == "bare"'
expect 'the copy to be gone' [ -z "$(find "$work/bare" -name '*numalens*')" ]
run 0 topo --from "$work/measured/bare.json" --json
holds '.measurements | length > 0'

# Releases before 1.7 refuse -O.
mkdir "$work/old"
cat >"$work/old/clush" <<END
#!/bin/sh
case " \$* " in *' -O '*) echo 'clush: error: no such option: -O' >&2 && exit 2 ;; esac
exec '$(command -v clush)' -O maxrc=no "\$@"
END
chmod +x "$work/old/clush"
attempt env PATH="$work/old:$PATH" "$NUMALENS" fleet --hosts db01,down --json
exits 0
holds '.fleet | .groups[0].range == "db01" and .left_out[0].name == "down"'

refuses 1 'no host returned a snapshot' fleet --hosts down
# shellcheck disable=SC2016 # it must stay text
for name in '../db01' 'db01;id' '$(id)' 'db01,-oBatchMode=no'; do
    refuses 2 'is not a valid host name' fleet --hosts "$name" --save "$work/saved"
done
refuses 2 'cannot expand --hosts' fleet --hosts 'db[2-'
attempt env PATH=/absent "$NUMALENS" fleet --hosts db01
exits 1
says 'install the package clustershell'
finish
