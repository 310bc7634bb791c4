# Debian with systemd and Ignition, on disks that are laid out as Flatcar's and Fedora CoreOS's are.
bash -euo pipefail test/system/setup/install-os.sh
debian_packages mmdebstrap debian-archive-keyring

source test/vm/rescue/images.sh

if [ ! -e debian/.complete ]; then
  rm -rf debian
  mmdebstrap --quiet --variant=essential --skip=chroot/mount \
    --include=systemd,systemd-sysv,udev,openssh-server,sudo,passwd,mount,e2fsprogs,busybox-static,ignition trixie debian
  touch debian/.complete
fi

if is_stale systemd; then
  rm -rf build
  boot_files
  cp -a debian build/debian
  (
    cd build/debian
    rm -rf usr/share/{doc,locale,man,info,zoneinfo} usr/lib/*/{gconv,perl-base} usr/lib/udev/hwdb.{d,bin} \
      usr/bin/ignition-validate var/{cache,lib}/{apt,debconf}/* var/lib/dpkg/info/* etc/ssh/ssh_host_*
    # With an empty machine id, the units that a config enables would never start.
    echo uninitialized >etc/machine-id
    # On a busy machine, udev can take longer than the usual 90 s to find a volume.
    printf '[Manager]\nDefaultDeviceTimeoutSec=20min\nDefaultTimeoutStartSec=20min\n' >etc/systemd/system.conf
    echo localhost >etc/hostname
    echo 'core ALL=(ALL) NOPASSWD: ALL' >etc/sudoers.d/core
    for unit in systemd-firstboot.service ldconfig.service getty.target systemd-networkd{.service,.socket,-wait-online.service} \
      systemd-journal-catalog-update.service e2scrub_reap.service ssh.socket sshd-keygen.service; do
      ln -sf /dev/null "etc/systemd/system/$unit"
    done
    cp "$guest/sshd_config" etc/ssh/sshd_config
    echo 'UsePAM yes' >>etc/ssh/sshd_config
  )
  add_ignition_support build/debian
  for layout in flatcar fedora-coreos; do
    disk_image build/disk.raw $layout build/debian 200
    zstd -q <build/disk.raw >"systemd-$layout.raw.zst"
  done
  rm -rf build
  mark_built systemd
fi
