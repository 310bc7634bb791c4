# Real SSH servers, the login shells they may start, and a kernel for the guest that is rebooted.
debian_packages openssh-server openssh-client dropbear-bin busybox-static dash zsh tcsh fish sudo procps time \
  qemu-system-x86 cpio kmod

if [ ! -e "$TOOLS/ssh-guest/vmlinuz" ]; then
  rm -rf "$TOOLS/ssh-guest"
  mkdir -p "$TOOLS/ssh-guest"
  cd "$TOOLS/ssh-guest"
  apt-get update -qq
  package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
  apt-get download -qq "$package"
  dpkg -x ./*.deb kernel
  if [ ! -e kernel/lib ]; then ln -s usr/lib kernel/lib; fi
  version=$(ls kernel/lib/modules)
  depmod -b kernel "$version"
  mkdir modules
  # Numbered, since the guest loads them in this order.
  modprobe -d kernel -S "$version" -a --show-depends virtio_pci virtio_net |
    awk '$1 == "insmod" && !seen[$2]++ { print 10 + n++, $2 }' |
    while read -r order module; do cp "$module" "modules/$order-${module##*/}"; done
  mv "kernel/boot/vmlinuz-$version" vmlinuz
  rm -rf kernel ./*.deb
fi
