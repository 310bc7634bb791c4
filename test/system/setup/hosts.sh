# The tools and packages that the profiles and option tables describe.
debian_packages busybox-static dash zsh procps curl git openssh-client
