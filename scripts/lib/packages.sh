# shellcheck shell=bash
# The Debian 12 packages that Tercet needs, by purpose, and how the missing ones get installed.
# Source it after common.sh.

declare -rA package_groups=(
    [build]='g++ gfortran cmake ninja-build ccache pkg-config rsync
        libzmq3-dev cppzmq-dev libsodium-dev libbsd-dev capnproto libcapnp-dev
        libhwloc-dev libopenmpi-dev openmpi-bin libsqlitecpp-dev libsqlite3-dev libexpat1-dev
        libtomlplusplus-dev libspdlog-dev libfmt-dev nlohmann-json3-dev libpugixml-dev zlib1g-dev
        libcpp-httplib-dev'
    [test]='libgtest-dev libgmock-dev librapidcheck-dev gromacs python3-pytest python3-pytest-xdist
        libxml2-utils
        procps util-linux iproute2 clang libomp-dev mpich libmpich-dev dpkg-dev file man-db'
    [full]='chromium qemu-system-x86 slurmctld slurmd slurm-client munge snakemake'
    [fuzz]='clang-19 libclang-rt-19-dev llvm-19'
    [browser]='chromium python3'
    [package]='dpkg-dev file'
    [lint]='git clang-format-19 clang-tidy-19 shellcheck flake8 mypy black'
    [bench]='slurmctld slurmd slurm-client munge iproute2 python3 valgrind'
)

installed_packages() {
    dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'
}

# Debian's versions of libomp evict each other. So where there is another than the default, 14, we
# ask for none: the tests use that one if they can, and otherwise say that they are skipped.
waived_packages() {
    if installed_packages | grep -Ex 'libomp5-[0-9]+' | grep -vx libomp5-14 >/dev/null; then
        printf '%s\n' clang libomp-dev
    fi
}

# missing_packages GROUP...: one name a line.
missing_packages() {
    local group
    for group; do xargs -n 1 <<<"${package_groups[$group]}"; done |
        grep -vxFf <(installed_packages && waived_packages) || true
}

# install_packages GROUP...: needs neither root nor a network when nothing is missing.
install_packages() {
    command -v dpkg-query >/dev/null ||
        die "this is not a Debian system, so its packages cannot be checked." \
            "Install the equivalents of those in scripts/lib/packages.sh and run CMake yourself."

    local missing
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0

    local by_hand="    apt-get install --no-install-recommends ${missing[*]}"
    can_be_root ||
        die "packages are missing, and installing them needs root or sudo." \
            "Ask an administrator to run:" "$by_hand"
    if [[ ${missing[*]} == *slurm* ]] && installed_packages | grep '^slurm' >/dev/null; then
        die "part of Slurm is installed, and adding the rest could upgrade and restart it." \
            "If that is acceptable here, run as root:" "$by_hand"
    fi

    heading "Installing ${missing[*]}"
    local status=0
    # One unreachable third-party source fails the update, yet rarely the installation.
    apt_get update || true
    apt_get install --no-install-recommends --no-remove "${missing[@]}" || status=$?
    disable_services_of "${missing[@]}"
    ((status == 0)) ||
        die "apt-get could not install the missing packages." \
            "Mend what it reports above, or run as root:" "$by_hand"
}

apt_get() {
    # NEEDRESTART_SUSPEND keeps needrestart from restarting services that are not ours.
    as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
        apt-get --yes -qq -o DPkg::Lock::Timeout=300 -o DPkg::Use-Pty=0 "$@" </dev/null
}

# Debian starts and enables a service as it installs it, but we run private copies.
# Pass only packages that were missing, so that a service that was already there is left alone.
disable_services_of() {
    local package
    for package; do
        [[ $package =~ ^(slurmctld|slurmd|munge)$ && -x /etc/init.d/$package ]] || continue
        echo "Stopping and disabling the newly installed $package service."
        as_root invoke-rc.d "$package" stop
        as_root update-rc.d "$package" disable
    done
}
