# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# NVMe and NFS over RDMA between the VM's hosts, for the benchmark and the tests. Each connection
# has a disk of its own, which the server keeps as a file in memory. Needs guest-lib.sh.

readonly disks=/run/disks disk_size=64M mounts=/run/mounts
readonly nvmet=/sys/kernel/config/nvmet nvme_port=4420
readonly nfs_port=20049 nfs_route_table=200
nfs_debs=$(realpath -m "$(dirname "${BASH_SOURCE[0]}")/../../build/guest-debs/nfs-kernel-server")

# usage: storage_start nvme|nfs
# Starts the server, which then runs until the VM ends.
storage_start() {
	[[ ! -e /run/$1-started ]] || return 0
	mkdir -p $disks
	"$1_start"
	touch "/run/$1-started"
}

# usage: disk_file CLIENT SERVER
disk_file() {
	echo "$disks/$1-$2"
}

# usage: storage_connect nvme|nfs CLIENT SERVER
# Gives host CLIENT an empty disk on host SERVER, and sets disk to the client's path for it.
storage_connect() {
	truncate --size $disk_size "$(disk_file "$2" "$3")"
	"$1_connect" "$2" "$3"
}

# usage: storage_disconnect nvme|nfs
# Ends all connections, and deletes their disks.
storage_disconnect() {
	"$1_disconnect"
	rm -f $disks/*
}

# usage: storage_reconnections nvme|nfs
# How often the present connections lost their QPs.
storage_reconnections() {
	"$1_reconnections"
}

nvme_start() {
	modprobe -a nvmet-rdma nvme-rdma
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
}

nvme_listen() {
	local port=$nvmet/ports/$1

	[[ ! -d $port ]] || return 0
	mkdir "$port"
	echo rdma >"$port/addr_trtype"
	echo ipv4 >"$port/addr_adrfam"
	echo "10.0.$1.2" >"$port/addr_traddr"
	echo $nvme_port >"$port/addr_trsvcid"
}

nvme_connect() {
	local name=disk$1-$2 controller
	local subsystem=$nvmet/subsystems/$name

	mkdir "$subsystem" "$subsystem/namespaces/1"
	echo 1 >"$subsystem/attr_allow_any_host"
	echo -n "$(disk_file "$1" "$2")" >"$subsystem/namespaces/1/device_path"
	echo 1 >"$subsystem/namespaces/1/buffered_io"
	echo 1 >"$subsystem/namespaces/1/enable"
	nvme_listen "$2"
	ln -s "$subsystem" "$nvmet/ports/$2/subsystems/"

	# By default a host that loses its QP waits ten seconds before it connects again.
	echo "transport=rdma,traddr=10.0.$2.2,trsvcid=$nvme_port,host_traddr=10.0.$1.2,nqn=$name,reconnect_delay=1" \
		>/dev/nvme-fabrics
	controller=$(grep -lx "$name" /sys/class/nvme/*/subsysnqn | cut -d / -f 5)
	disk=/dev/${controller}n1
	wait_until 20 test -b "$disk"
	# So that a request on the wire has the size that its program chose.
	echo 2 | tee "/sys/class/nvme/$controller"/nvme*n1/queue/nomerges >/dev/null
	nvme_earlier_recoveries=$(nvme_recoveries)
}

nvme_recoveries() {
	dmesg | awk '/nvme[0-9]+: Reconnecting in/ { count++ } END { print count + 0 }'
}

nvme_reconnections() {
	echo $(($(nvme_recoveries) - nvme_earlier_recoveries))
}

nvme_disconnect() {
	local file

	for file in /sys/class/nvme/*/delete_controller; do
		[[ ! -e $file ]] || echo 1 >"$file"
	done
	rm -f $nvmet/ports/*/subsystems/*
	for file in "$nvmet"/subsystems/*; do
		[[ ! -e $file ]] || rmdir "$file/namespaces/1" "$file"
	done
}

nfs_start() {
	local deb

	# There are none if the machine that runs the VM has the packages.
	for deb in "$nfs_debs"/*.deb; do
		[[ ! -e $deb ]] || dpkg-deb --fsys-tarfile "$deb" |
			tar -xC / --keep-directory-symlink --exclude ./usr/share
	done
	modprobe -a nfsd nfsv4 rpcrdma
	mount -t nfsd nfsd /proc/fs/nfsd
	mount -t tmpfs state /var/lib/nfs
	mount -t tmpfs disks $disks
	mkdir /run/rpc_pipefs
	mount -t rpc_pipefs rpc_pipefs /run/rpc_pipefs
	touch /var/lib/nfs/etab
	exportfs -i -o rw,fsid=0,insecure,no_root_squash,no_subtree_check "*:$disks"
	# It tells the server that no client has state to reclaim, which saves the grace period.
	nfsdcld --pipefsdir /run/rpc_pipefs
	rpc.mountd --no-nfs-version 3
	rpc.nfsd --no-nfs-version 3 --rdma=$nfs_port
	ip rule add pref 20 iif lo lookup $nfs_route_table
}

nfs_connect() {
	local address=10.0.$2.$((100 + $1)) folder=$mounts/$1-$2

	# An NFS client cannot bind its source address. So the server has an address for each
	# client, and the route to that address starts at the client.
	ip -batch - <<-EOF
		address replace $address/24 dev host$2
		route replace $address via 10.0.$1.1 dev host$1 onlink table $nfs_route_table
	EOF
	# Clients of one name would share a connection.
	echo -n "host$1-$2" >/sys/module/nfs/parameters/nfs4_unique_id
	mkdir -p "$folder"
	mount.nfs "$address:/" "$folder" -o "vers=4.2,proto=rdma,port=$nfs_port,retry=0"
	disk=$folder/$1-$2
}

# The fifth field of a transport's line counts its connections.
nfs_reconnections() {
	awk '$1 == "xprt:" && $2 == "rdma" { count += $5 - 1 } END { print count + 0 }' /proc/self/mountstats
}

nfs_disconnect() {
	umount --all --types nfs4
}
