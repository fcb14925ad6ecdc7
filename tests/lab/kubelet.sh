#!/bin/sh
# A real kubelet without a cluster: it accepts the remedy, and then keeps a pod within one L3 group.
. "$(dirname "$0")/../support/guest.sh"
needs kubelet containerd ctr runc

boot multi-l3 <<'END'
await() {
    for _ in $(seq 400); do
        ! "$@" >/dev/null 2>&1 || return 0
        sleep 0.3
    done
    echo "waited in vain for: $*" >&2
    tail -n 15 ./*.log >&2
    exit 1
}
for directory in /var/lib /var/log /opt; do mount -t tmpfs tmpfs $directory; done
mkdir -p /var/lib/kubelet /run/pods /run/image/root/bin /run/bin
cp /bin/busybox /run/image/root/bin && tar -C /run/image/root -cf /run/image/layer.tar bin
jq -n --arg id "sha256:$(sha256sum /run/image/layer.tar | cut -c -64)" '{architecture: "amd64", os: "linux",
    config: {Entrypoint: ["/bin/busybox", "sleep", "999"]}, rootfs: {type: "layers", diff_ids: [$id]}}' >/run/image/config.json
echo '[{"Config": "config.json", "RepoTags": ["localhost/sleep:1"], "Layers": ["layer.tar"]}]' >/run/image/manifest.json
cat >/run/containerd.toml <<'EOF'
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/sleep:1"
disable_apparmor = true
containerd.snapshotter = "native"
containerd.runtimes.runc = {runtime_type = "io.containerd.runc.v2", options = {NoPivotRoot = true}}
EOF
containerd --config /run/containerd.toml >containerd.log 2>&1 &
await ctr version
tar -C /run/image -cf - manifest.json config.json layer.tar | ctr -n k8s.io images import --snapshotter native - >&2

cat >/var/lib/kubelet/config.yaml <<'EOF'
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
enableServer: false
healthzBindAddress: 127.0.0.1
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
staticPodPath: /run/pods
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
EOF
cat >/run/bin/systemctl <<EOF
#!/bin/sh
case \$1 in
start) $(command -v kubelet) --config /var/lib/kubelet/config.yaml --hostname-override lab >>/run/steps/kubelet.log 2>&1 &
    echo \$! >/run/kubelet.pid ;;
stop) kill -9 \$(cat /run/kubelet.pid) && sleep 1 ;;
esac
EOF
chmod +x /run/bin/systemctl
PATH=/run/bin:$PATH
systemctl start kubelet
await test -s /var/lib/kubelet/cpu_manager_state
step before numalens doctor --no-measure --json
jq -r '.findings[] | select(.id == "kubelet-unaligned").remedy | scan("`([^`]*)`")[]' before.out >remedy
grep -v ^systemctl remedy >>/var/lib/kubelet/config.yaml
step restart sh -c "$(grep ^systemctl remedy)"
await test -s /var/lib/kubelet/cpu_manager_state
step after numalens doctor --no-measure --json

jq -n '{apiVersion: "v1", kind: "Pod", metadata: {name: "a"}, spec: {hostNetwork: true, containers: [{name: "a",
    image: "localhost/sleep:1", imagePullPolicy: "Never", args: ["123"], resources: {limits: {cpu: "4", memory: "32Mi"}}}]}}' >/run/a.json
mv /run/a.json /run/pods
await pgrep -f 'sleep 999 123$'
step pod numalens inspect "$(pgrep -f 'sleep 999 123$')" --json
END
recall before
holds '[.findings[] | select(.id == "kubelet-unaligned") | .confidence] == ["certain"]'
holds '.settings.kubelet.version | startswith("v1.")'
aligns_l3=$(jq '.settings.kubelet.version | split(".")[1] | tonumber >= 32' "$work/out")
recall restart
recall after
holds '.passed_checks | index("kubelet-unaligned") != null'
holds '.settings.kubelet.state_policy == "static"'
recall pod
holds '.processes[0].allowed_cpus | ids | length == 4 and (map(. / 8 | floor) | unique | length) == 1'
holds "(.processes[0].allowed_cpus | ids | map(. / 4 | floor) | unique | length == 1) == $aligns_l3"
finish
