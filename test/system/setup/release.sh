# A root like the official images', and the tools that read an archive.
debian_packages busybox-static musl unzip
# The release script downloads Debian's libraries, so apt must know of them.
apt-cache show libc6-amd64-cross >/dev/null 2>&1 || apt-get update -qq
node_modules/.bin/tsx test/system/provider/release-downloads.ts

# For `npm run test:release`.
if [ -n "${ALL_PLATFORMS:-}" ]; then
  debian_packages wine wine64 qemu-user-static golang-go file
fi
