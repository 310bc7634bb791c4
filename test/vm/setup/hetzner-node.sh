# The images that install-os uses, and a stock image of Debian with real cloud-init. Nothing in it runs on this machine.
bash -euo pipefail test/system/setup/engines.sh
bash -euo pipefail test/vm/setup/install-os.sh
own_recipe=$(sha256sum <test/vm/setup/hetzner-node.sh)

source test/vm/rescue/images.sh
recipe+=$own_recipe

if is_stale cloud-init; then
  mkdir -p ../hetzner-node
  ln -sfn ../install-os/kernel ../hetzner-node/kernel
  (
    cd ../hetzner-node
    rm -rf build
    boot_files
    mmdebstrap --quiet --variant=essential --skip=chroot/mount \
      --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
      --include=systemd,systemd-sysv,udev,dbus,openssh-server,sudo,passwd,mount,e2fsprogs,iproute2,cloud-init trixie build/root
    # The initramfs has set up the network, and the test writes the user data onto the disk.
    printf 'datasource_list: [NoCloud, None]\nnetwork: { config: disabled }\ngrowpart: { mode: "off" }\n' \
      >build/root/etc/cloud/cloud.cfg.d/99-test.cfg
    mkdir -p build/root/var/lib/cloud/seed/nocloud
    for unit in systemd-firstboot.service ldconfig.service getty.target systemd-networkd-wait-online.service; do
      ln -sf /dev/null "build/root/etc/systemd/system/$unit"
    done
    disk_image cloud-init.raw plain build/root 600
    rm -rf build
  )
  mark_built cloud-init
fi
