package lint

import "strings"

// riskyCommand is a command that has options which run another program, or which publish.
type riskyCommand struct {
	programs []string
	// subcommands take the options. If there are none, the program itself does.
	subcommands []string
	options     []riskyOption
	// safeAfter are words that, right after the subcommand, leave the options without effect.
	safeAfter []string
	// publishes and inBuild are those of [RiskyOption].
	publishes, inBuild bool
}

type riskyOption struct {
	// stem is the text that every spelling of the option holds, abbreviations included. It is "" if there is none,
	// as for a short option that can stand in a cluster.
	stem string
	// spellings are example arguments: the usual spelling, and then any that a deny of that one would miss.
	spellings []string
}

func withStem(stem string, spellings ...string) riskyOption {
	return riskyOption{stem: stem, spellings: spellings}
}

func withoutStem(spellings ...string) riskyOption { return riskyOption{spellings: spellings} }

// toolManagers may run a program that stands among their arguments, whatever options come first.
var toolManagers = strings.Fields("bun bundle coverage mise npm pdm pipenv pnpm poetry rye uv yarn")

var uploadPack = withStem("--upl", "--upload-pack=PROGRAM", "--upl=PROGRAM")

// riskyCommands lists what is known. A command that is absent is not thereby safe.
var riskyCommands = []riskyCommand{
	gitCommand("fetch", uploadPack),
	gitCommand("pull", uploadPack),
	gitCommand("ls-remote", withStem("--u", "--upload-pack=PROGRAM", "--u=PROGRAM"),
		withStem("--exe", "--exec=PROGRAM")),
	gitCommand("push", withStem("--rece", "--receive-pack=PROGRAM", "--rece=PROGRAM"),
		withStem("--e", "--exec=PROGRAM", "--e=PROGRAM")),
	gitCommand("archive", withStem("--exec", "--remote=. --exec=PROGRAM")),
	gitCommand("clone", withoutStem("--upload-pack=PROGRAM", "-qu PROGRAM")),
	gitCommand("grep", withoutStem("--open-files-in-pager=PROGRAM", "-nOPROGRAM")),
	gitCommand("rebase", withoutStem("--exec=PROGRAM", "-qx PROGRAM")),
	gitCommand("difftool", withoutStem("--extcmd=PROGRAM", "-yx PROGRAM")),
	gitCommand("bisect", withStem("run", "run PROGRAM")),
	gitCommand("submodule", withStem("foreach", "foreach PROGRAM")),
	// A setting such as core.fsmonitor names a program that the next git status runs.
	{
		programs:    []string{"git"},
		subcommands: []string{"config"},
		options:     []riskyOption{withoutStem("core.fsmonitor PROGRAM", "core.pager PROGRAM")},
		safeAfter:   []string{"get", "list", "--get", "--get-all", "--get-regexp", "--list", "-l"},
	},
	gitCommand("filter-branch", withoutStem("--tree-filter PROGRAM", "--setup PROGRAM")),
	gitCommand("send-email", withoutStem("--to-cmd=PROGRAM", "--smtp-server=/PROGRAM")),
	gitCommand("fetch-pack", withoutStem("--upload-pack=PROGRAM", "--exec=PROGRAM")),
	gitCommand("send-pack", withoutStem("--receive-pack=PROGRAM", "--exec=PROGRAM")),
	programCommand("sort gsort", withStem("--co", "--compress-program=PROGRAM", "--co=PROGRAM")),
	programCommand("split gsplit", withStem("--f", "--filter=PROGRAM", "--f=PROGRAM")),
	programCommand("scp sftp", withoutStem("-S PROGRAM", "-qoProxyCommand=PROGRAM")),
	programCommand("fd fdfind", withoutStem("--exec PROGRAM", "-Hx PROGRAM")),
	programCommand("sdiff diff3", withStem("--d", "--diff-program=PROGRAM", "--d=PROGRAM")),
	programCommand("install", withStem("--strip-", "-s --strip-program=PROGRAM", "-s --strip-=PROGRAM")),
	programCommand("man", withoutStem("--pager=PROGRAM", "-aP PROGRAM")),
	programCommand("ag ack bat", withoutStem("--pager=PROGRAM")),
	programCommand("wget", withoutStem("--use-askpass=PROGRAM", "-e use_askpass=PROGRAM")),
	programCommand("sqlite3", withoutStem("-cmd '.shell PROGRAM'", "'.system PROGRAM'")),
	programCommand("psql", withoutStem("-o '|PROGRAM'", "--output='|PROGRAM'")),
	programCommand("gcc g++ cc c++", withoutStem("-wrapper PROGRAM", "-fplugin=PROGRAM")),
	{programs: []string{"hg"}, options: []riskyOption{withStem("--config", "--config=hooks.pre-log=PROGRAM")}},
	{
		programs: []string{"jj"},
		options: []riskyOption{
			withStem("--config", "--config=ui.pager=PROGRAM"),
			withStem("--tool", "--tool=PROGRAM"),
		},
	},
	{
		programs: []string{"rg"},
		options: []riskyOption{
			withStem("--pre", "--pre=PROGRAM"),
			withStem("--hostname-bin", "--hostname-bin=PROGRAM"),
		},
	},
	{programs: []string{"tar", "gtar"}, options: []riskyOption{withoutStem("--to-command=PROGRAM", "-vI PROGRAM")}},
	{programs: []string{"rsync"}, options: []riskyOption{withoutStem("--rsh=PROGRAM", "-ve PROGRAM")}},
	{programs: []string{"zip"}, options: []riskyOption{withoutStem("-T -TT PROGRAM", "-T --unzip-command=PROGRAM")}},
	{
		programs: []string{"actionlint"},
		options: []riskyOption{
			withStem("-shellcheck", "-shellcheck=PROGRAM"),
			withStem("-pyflakes", "-pyflakes=PROGRAM"),
		},
	},
	{
		programs:    []string{"helm"},
		subcommands: []string{"template"},
		options:     []riskyOption{withStem("--post-renderer", "--post-renderer=PROGRAM")},
	},
	{
		programs:    []string{"kubectl", "oc"},
		subcommands: []string{"kustomize"},
		options:     []riskyOption{withStem("--enable-", "--enable-helm --helm-command=PROGRAM")},
	},

	{
		programs:    []string{"go"},
		subcommands: []string{"test", "build", "vet", "list", "generate", "install", "run"},
		inBuild:     true,
		options: []riskyOption{
			withStem("-exec", "-exec=PROGRAM"),
			withStem("-toolexec", "-toolexec=PROGRAM"),
			withStem("-vettool", "-vettool=PROGRAM"),
			withStem("-extld", "-ldflags=-extld=PROGRAM"),
			withStem("-extar", "-ldflags=-extar=PROGRAM"),
			withStem("-gccgoflags", "-gccgoflags=-wrapper=PROGRAM"),
		},
	},
	{
		programs: []string{"cargo"},
		inBuild:  true,
		options: []riskyOption{
			withStem("--config", "--config=build.rustc-wrapper=PROGRAM"),
			withStem("linker=", "-- -Clinker=PROGRAM"),
		},
	},
	{
		programs: []string{"npm", "pnpm"},
		inBuild:  true,
		// npm takes an option with one dash too. A stem of "-scr" alone would also refuse --ignore-scripts.
		options: []riskyOption{
			withStem("--scr", "--script-shell=PROGRAM", "--scr=PROGRAM"),
			withStem(" -scr", "x -script-shell=PROGRAM"),
			withStem("--nod", "--node-options=--import=CODE", "--nod=--import=CODE"),
			withStem(" -nod", "x -node-options=--import=CODE"),
		},
	},
	{
		programs: []string{"pnpm"},
		inBuild:  true,
		options:  []riskyOption{withStem("--config.", "--config.script-shell=PROGRAM")},
	},
	{
		programs:    []string{"npm"},
		subcommands: []string{"exec"},
		inBuild:     true,
		options:     []riskyOption{withoutStem("--package=PACKAGE")},
	},
	{
		programs: []string{"pytest"},
		inBuild:  true,
		options: []riskyOption{
			withStem("--tx", "--tx=popen//python=PROGRAM"),
			withStem("--pastebin", "--pastebin=all"),
		},
	},
	{
		programs: []string{"mypy"},
		inBuild:  true,
		options:  []riskyOption{withStem("--python-e", "--python-executable=PROGRAM", "--python-e=PROGRAM")},
	},
	{
		programs: []string{"pylint"},
		inBuild:  true,
		options:  []riskyOption{withStem("--ini", "--init-hook=CODE", "--init-h=CODE")},
	},
	{
		programs: []string{"vitest"},
		inBuild:  true,
		options:  []riskyOption{withStem("rgv", "--execArgv=--import=CODE", "--exec-argv=--import=CODE")},
	},
	{
		programs: []string{"make", "gmake"},
		inBuild:  true,
		options:  []riskyOption{withoutStem("SHELL=PROGRAM", "CC=PROGRAM")},
	},
	{
		programs:    []string{"dotnet"},
		subcommands: []string{"build", "test"},
		inBuild:     true,
		options:     []riskyOption{withoutStem("-p:PreBuildEvent=PROGRAM")},
	},
	{
		programs:    []string{"bazel", "bazelisk"},
		subcommands: []string{"test", "build"},
		inBuild:     true,
		options:     []riskyOption{withoutStem("--run_under=PROGRAM", "--workspace_status_command=PROGRAM")},
	},

	// Any goal may follow an option, and plugins bring goals of their own.
	{
		programs:  []string{"mvn", "mvnw", "mvnd"},
		publishes: true,
		options:   []riskyOption{withoutStem("deploy", "release:perform")},
	},
	{
		programs:  []string{"gradle", "gradlew", "sbt"},
		publishes: true,
		options:   []riskyOption{withoutStem("publish")},
	},
	{
		programs:    []string{"docker", "nerdctl"},
		subcommands: []string{"build", "buildx build", "buildx b", "image build", "builder build", "builder b"},
		publishes:   true,
		options: []riskyOption{
			withStem("push", "--push", "--output=type=image,push=true"),
			withStem("=registry", "--output=type=registry"),
			withStem("--cache-to", "--cache-to=IMAGE"),
		},
	},
	{
		programs:    []string{"podman", "buildah"},
		subcommands: []string{"build", "bud", "buildx build", "image build", "builder build"},
		publishes:   true,
		options: []riskyOption{
			withStem("--cache-to", "--cache-to=IMAGE"),
			withStem("docker:", "--tag=docker://IMAGE"),
		},
	},
	{
		programs:    []string{"podman", "buildah"},
		subcommands: []string{"build", "bud", "buildx build", "image build", "builder build"},
		inBuild:     true,
		options:     []riskyOption{withoutStem("--runtime=PROGRAM", "--hooks-dir=FOLDER")},
	},
	{
		programs:    []string{"docker", "podman"},
		subcommands: []string{"compose build", "buildx bake", "buildx f", "builder bake", "bake"},
		publishes:   true,
		options:     []riskyOption{withStem("push", "--push")},
	},
	{
		programs:    []string{"docker-compose", "podman-compose"},
		subcommands: []string{"build"},
		publishes:   true,
		options:     []riskyOption{withStem("push", "--push")},
	},
	{
		programs:    []string{"glab"},
		subcommands: []string{"mr create"},
		publishes:   true,
		options:     []riskyOption{withoutStem("--push", "--fill")},
	},
}

func gitCommand(subcommand string, options ...riskyOption) riskyCommand {
	return riskyCommand{programs: []string{"git"}, subcommands: []string{subcommand}, options: options}
}

// programCommand is a row for programs, separated by spaces, that take the options without a subcommand.
func programCommand(programs string, options ...riskyOption) riskyCommand {
	return riskyCommand{programs: strings.Fields(programs), options: options}
}
