# shellcheck shell=bash
# Gets packages of another release or processor than the system's, without installing them.
# MUSTER_APT_MIRROR names the archive, if it is not the one that this system uses.

# shellcheck disable=SC2016  # apt fills these in
apt_mirror() {
  local codename
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  if [[ -n ${MUSTER_APT_MIRROR:-} ]]; then
    echo "$MUSTER_APT_MIRROR"
  elif ! apt-get indextargets --format '$(ORIGIN) $(REPO_URI)' "Release: $codename" |
    sed -nE 's/^(Debian|Ubuntu) //p' | sort -u | grep -m 1 .; then
    echo "apt knows no archive of $codename. Run apt-get update, or set MUSTER_APT_MIRROR." >&2
    return 3
  fi
}

# usage: apt_choose FOLDER ARCHITECTURE RELEASE COMPONENT
apt_choose() {
  local mirror
  mirror=$(apt_mirror)
  apt_folder=$1
  mkdir -p "$apt_folder"/{lists/partial,files}
  printf '%s\n' {deb,deb-src}" $mirror $3 $4" >"$apt_folder/sources.list"
  apt_options=(-qq -o "Dir::Etc::SourceList=$apt_folder/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$apt_folder/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$apt_folder"
    -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${apt_options[@]}" update
}

# usage: apt_unpack FOLDER PACKAGE...
apt_unpack() {
  local package
  (cd "$apt_folder/files" && apt-get "${apt_options[@]}" download "${@:2}")
  mkdir -p "$1"
  for package in "${@:2}"; do dpkg-deb --extract "$apt_folder/files/$package"_*.deb "$1"; done
}

# usage: apt_unpack_source FOLDER PACKAGE
apt_unpack_source() {
  (cd "$apt_folder/files" && apt-get "${apt_options[@]}" source --download-only "$2")
  rm -rf "$1"
  mkdir -p "$(dirname "$1")"
  # apt has checked the files against the archive's signed index.
  dpkg-source -q --no-check --no-copy --extract "$apt_folder/files/$2"_*.dsc "$1" >/dev/null
}
