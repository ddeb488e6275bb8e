"""What kb knows of common programs: which of them run another, and which only look."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _options(**programs: str) -> dict[str, frozenset[str]]:
    return {name: _names(options) for name, options in programs.items()}


KEYWORDS = _names("! { } if then elif else fi while until do done esac coproc")
SHELLS = _names("sh bash zsh dash ksh ash fish su pwsh powershell")

WRAPPERS = _options(
    sudo="-u -g -h -p -C -D -R -T -U --user --group --chdir",
    doas="-u -C",
    env="-u -C --unset --chdir",
    time="-f -o --format --output",
    timeout="-s -k --signal --kill-after",
    nice="-n --adjustment",
    ionice="-c -n",
    xargs="-I -n -P -L -d -E -s -a",
    watch="-n --interval",
    stdbuf="-i -o -e",
    exec="-a",
    eval="",
    nohup="",
    setsid="",
    command="",
    builtin="",
    caffeinate="-t -w",
)
"""They run the rest of their words as it stands. With the options of each that take a value."""

LEADING_OPTIONS = _options(
    git="-C -c --git-dir --work-tree --namespace --config-env",
    gh="-R --repo",
    glab="-R --repo",
    docker="-H -c -l --host --context --config --log-level",
    podman="-c --connection",
    kubectl="-n -s --namespace --context --kubeconfig --cluster --server",
    helm="-n --namespace --kube-context --kubeconfig",
    npm="-w -C --prefix --workspace",
    pnpm="-F -C --filter --dir",
    yarn="--cwd",
    bun="-F --cwd --filter",
    uv="--directory --project",
    poetry="-C -P --directory --project",
    pip="--python",
    cargo="-C -Z --config",
    go="-C",
    make="-C -f --directory --file",
    just="-f -d --justfile",
    aws="--profile --region --endpoint-url --output",
    gcloud="--project --account",
    **dict.fromkeys(("terraform", "tofu", "dotnet", "mvn", "gradle", "gradlew", "bundle", "rails", "rake"), ""),
    **dict.fromkeys(("mix", "composer", "deno", "turbo", "nx", "hatch", "pdm", "conda", "brew", "apt", "task"), ""),
    **dict.fromkeys(("apt-get", "manage.py", "bazel", "swift", "flutter", "pulumi", "az", "systemctl"), ""),
)
"""The programs that have subcommands, with the options that may stand before one and take a value."""

RUNNERS: dict[tuple[str, ...], frozenset[str]] = {
    **{(name,): _names("-p --package --from --with --python") for name in ("npx", "bunx", "pnpx", "uvx")},
    **{(name, "exec"): _names("-w --workspace") for name in ("npm", "pnpm", "yarn", "bundle")},
    **{(name, "dlx"): _names("-p --package") for name in ("pnpm", "yarn")},
    **{(name, "run"): _names("-n -e") for name in ("poetry", "pipenv", "pdm", "hatch", "pipx", "conda", "pixi")},
    **{(name,): _names("-W -X -r --require --import") for name in ("python", "node", "tsx", "ruby", "sh", "bash")},
    ("uv", "run"): _names("-p --with --python --group --extra --package --project --directory --env-file"),
}
"""They run a tool or a script in an environment of their own."""

PRINTERS = _names("echo printf grep egrep fgrep rg ag")
"""Their quoted arguments are mere text."""

LOOKERS = PRINTERS | _names(
    """ls cat head tail less more wc sort uniq cut tr awk sed find fd tree stat file du df pwd cd pushd popd which type
    whoami date diff cmp jq yq nl basename dirname realpath readlink test [ [[ true false sleep export set unset read
    for case exit env printenv ps tee mkdir touch bat column command"""
)
"""Using one says nothing of the work in hand."""

LOOKING_SUBCOMMANDS = _names(
    """status diff log show blame grep ls ls-files ls-tree rev-parse rev-list describe cat-file shortlog reflog list
    view help version merge-base"""
)
