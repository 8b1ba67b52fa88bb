// What each ecosystem's tools write. Nothing listed here may hold state that cannot be made again, so
// `.wrangler/state`, `.terraform/terraform.tfstate` and the like are absent, and their neighbours are listed singly.

const words = (text: string): string[] => text.trim().split(/\s+/)

/** Names that only a tool uses, so that the name is itself the marker. They count if git ignores the folder. */
export const TOOL_FOLDERS: ReadonlySet<string> = new Set(
  words(`
    .angular .docusaurus .expo .next .nuxt .nyc_output .open-next .parcel-cache .pnpm-store .react-router .rollup.cache
    .rpt2_cache .sass-cache .svelte-kit .swc .turbo .vinxi .vite .nitro _cacache bower_components jspm_packages
    playwright-report storybook-static
    .eggs .mypy_cache .nox .pyre .pytest_cache .pytype .ruff_cache .tox __pypackages__ htmlcov site-packages
    .gradle .kotlin .cxx .externalNativeBuild .bloop .metals .cpcache .shadow-cljs
    DerivedData .dart_tool .pub-cache .yardoc .phpunit.cache .elixir_ls .lexical
    .stack-work dist-newstyle .cabal-sandbox elm-stuff .spago _opam _esy .zig-cache zig-cache zig-out nimcache
    CMakeFiles autom4te.cache vcpkg_installed .ccache .ccls-cache DerivedDataCache
    .jekyll-cache .gocache .gomodcache
  `),
)

export const TOOL_FOLDER_PATTERN = /\.(egg-info|dSYM|Rcheck)$|^cmake-build-/

/**
 * Each tool's manifests, and the folders that it writes beside them. They count if git ignores the folder.
 * In a manifest, `*.x` is any name with that ending, and `x.*` is that name with any one ending.
 */
const WRITTEN_BESIDE: readonly (readonly [manifests: string, folders: string])[] = [
  [
    'package.json',
    `dist build coverage .output .yarn/cache .yarn/unplugged .nx/cache .nx/workspace-data .vercel/output
    .netlify/cache .netlify/functions-serve .netlify/plugins .wrangler/tmp .serverless .webpack .wireit`,
  ],
  ['deno.json deno.jsonc', 'dist coverage vendor _fresh _site'],
  ['tsconfig.json', 'out-tsc'],
  ['next.config.* electron.vite.config.* forge.config.* .vscodeignore', 'out'],
  ['gatsby-config.*', '.cache public'],
  ['remix.config.* .parcelrc', '.cache public/build'],
  ['astro.config.*', 'dist'],
  ['playwright.config.*', 'test-results blob-report'],
  ['wrangler.toml wrangler.json wrangler.jsonc', '.wrangler/tmp'],
  ['cdk.json', 'cdk.out'],
  ['template.yaml samconfig.toml', '.aws-sam'],
  ['hardhat.config.*', 'artifacts cache typechain-types'],
  ['foundry.toml', 'out cache'],
  ['pyproject.toml setup.py setup.cfg', 'build dist'],
  ['pixi.toml pixi.lock', '.pixi/envs'],
  ['conf.py', '_build'],
  ['dbt_project.yml', 'target dbt_packages'],
  ['Cargo.toml', 'target vendor'],
  ['go.mod go.work', 'vendor'],
  ['.goreleaser.*', 'dist'],
  ['pom.xml build.sbt project.clj deps.edn', 'target'],
  ['build.sbt', 'project/target project/project'],
  ['build.gradle build.gradle.kts settings.gradle settings.gradle.kts build.xml', 'build'],
  ['build.sc build.mill *.iml', 'out'],
  ['*.csproj *.fsproj *.vbproj', 'bin obj'],
  ['*.vcxproj', 'Debug Release x64 ARM64'],
  ['*.sln *.slnx', '.vs TestResults'],
  ['Package.swift', '.build'],
  ['*.xcodeproj *.xcworkspace', 'build'],
  ['Podfile', 'Pods'],
  ['Cartfile', 'Carthage/Build Carthage/Checkouts'],
  ['pubspec.yaml', 'build coverage'],
  ['Gemfile', 'coverage vendor/bundle vendor/cache tmp/cache public/packs public/packs-test'],
  ['*.gemspec', 'pkg'],
  ['composer.json', 'vendor var/cache bootstrap/cache'],
  ['artisan', 'public/build'],
  ['mix.exs', '_build deps cover'],
  ['rebar.config dune-project', '_build'],
  ['gleam.toml', 'build'],
  ['*.cabal', 'dist'],
  ['spago.yaml spago.dhall', 'output'],
  ['lakefile.*', '.lake'],
  ['CMakeLists.txt meson.build Makefile GNUmakefile configure.ac SConstruct', 'build _build'],
  ['CMakePresets.json', 'out/build out/install'],
  ['CMakeLists.txt compile_commands.json', '.cache/clangd'],
  ['MODULE.bazel WORKSPACE WORKSPACE.bazel', 'bazel-bin bazel-out bazel-testlogs'],
  ['.buckconfig', 'buck-out'],
  ['.gn', 'out'],
  ['platformio.ini', '.pio'],
  ['ProjectSettings', 'Library Temp Obj obj Logs'],
  ['*.uproject *.uplugin', 'Binaries Intermediate Saved/Cooked Saved/StagedBuilds Saved/ShaderDebugInfo'],
  ['project.godot', '.import .mono .godot/imported .godot/shader_cache .godot/exported .godot/mono'],
  ['*.tf *.tofu', '.terraform/providers .terraform/plugins .terraform/modules'],
  ['renv.lock', 'renv/library renv/staging renv/sandbox'],
  ['packrat', 'packrat/lib packrat/lib-R packrat/lib-ext'],
  ['_quarto.yml _bookdown.yml _site.yml', '_site _book .quarto'],
  ['_config.yml .eleventy.js eleventy.config.*', '_site'],
  ['hugo.toml hugo.yaml hugo.json .hugo_build.lock zola.toml', 'public resources/_gen'],
  ['mkdocs.yml mkdocs.yaml', 'site'],
  ['book.toml', 'book'],
  ['pelicanconf.py', 'output'],
]

/** From a folder's name, or its parent's and its own joined by `/`, to a test for the manifests that explain it. */
export const MANIFESTS: ReadonlyMap<string, RegExp> = new Map(
  Array.from(
    Map.groupBy(
      WRITTEN_BESIDE.flatMap(([manifests, folders]) => words(folders).map((folder) => ({ folder, manifests }))),
      ({ folder }) => folder,
    ),
    ([folder, tools]) => [folder, anyOf(tools.flatMap(({ manifests }) => words(manifests)))],
  ),
)

function anyOf(names: readonly string[]): RegExp {
  const patterns = names.map((name) => name.replaceAll('.', '\\.').replace(/^\*/, '.+').replace(/\*$/, '[^.]+'))
  return new RegExp(`^(?:${patterns.join('|')})$`)
}

/** Files and folders that a tool puts in a build folder of any name. They count if git ignores the folder. */
export const BUILD_MARKERS: ReadonlySet<string> = new Set(
  words('CMakeCache.txt meson-private .rustc_info.json project.assets.json .buildinfo .doctrees'),
)

/** A folder with one of these was built in place, and so holds sources too. */
export const SOURCE_MARKERS: ReadonlySet<string> = new Set(words('CMakeLists.txt meson.build Cargo.toml .git'))

/** All that the top of a virtualenv holds, when nothing else shares its folder. */
export const VIRTUALENV_PARTS: ReadonlySet<string> = new Set(
  words(`pyvenv.cfg bin lib lib64 include share etc man local libexec Scripts Lib Include Library DLLs
    CACHEDIR.TAG .gitignore .lock .Python .DS_Store .project pip-selfcheck.json`),
)
