# Runs the project's build tool, which leaves the class path of the project's tests in $paths, an entry on each line.
# shellcheck shell=sh disable=SC2154,SC2086
state=$REPROFORGE_JAVA
log=$state/build.log paths=$state/paths
unset CLASSPATH

# With a network, the project's wrapper fetches its own release of the tool, which then goes first on the PATH.
unwrap() {
    [ -n "$online" ] && [ -f "$1" ] && [ ! -e "$state/bin/$2" ] || return 0
    tr -d '\r' <"$1" >"$1.unix" && sh "./$1.unix" --version
    rm -f "$1.unix"
    for program in "$3"/wrapper/dists/*/*/bin/"$2" "$3"/wrapper/dists/*/*/*/bin/"$2"; do
        [ ! -f "$program" ] || ln -sf "$program" "$state/bin/$2"
    done
}

maven() {
    offline=-o
    [ -z "$online" ] || offline=
    checks='-Denforcer.skip -Dcheckstyle.skip -Drat.skip -Dspotless.check.skip -Danimal.sniffer.skip -Dlicense.skip'
    # Its debugging output has the class path in every version, with no plug-in to fetch.
    mvn -B -X -fae $offline $checks -Dmaven.gitcommitid.skip -Dmaven.buildNumber.skip "$@" >"$log" 2>&1
    status=$?
    sed -n -E 's/.*\(f\) (testPath|compilePath|classpathElements) = \[(.*)\].*/\2/p' "$log" | sed 's/, /\n/g' >"$paths"
    return $status
}

with_maven() {
    unwrap mvnw mvn "$MAVEN_USER_HOME"
    command -v mvn >/dev/null || return
    maven test-compile || { grep -q 'compile (default-compile)\|Could not resolve dependencies' "$log" && maven compile; }
}

gradle_tasks() {
    offline=--offline
    [ -z "$online" ] || offline=
    cat >"$state/paths.gradle" <<'END'
allprojects { project ->
    project.task('reproforgePaths').doLast {
        project.findProperty('sourceSets')?.findAll { it.name in ['main', 'test'] }?.each { set ->
            [set.output, set.runtimeClasspath, set.compileClasspath].each { files ->
                try { files.each { println "reproforge-path $it" } } catch (Exception unresolved) { println unresolved }
            }
        }
    }
}
END
    gradle $offline --no-daemon --no-build-cache -Dorg.gradle.configuration-cache=false -I "$state/paths.gradle" "$@" reproforgePaths >"$log" 2>&1
    status=$?
    sed -n 's/^reproforge-path //p' "$log" >"$paths"
    return $status
}

with_gradle() {
    unwrap gradlew gradle "$GRADLE_USER_HOME"
    command -v gradle >/dev/null || return
    gradle_tasks testClasses || { grep -q 'compileTestJava' "$log" && gradle_tasks classes; }
}

explain() {
    [ ! -f "$log" ] || grep -A 2 -E '^\[ERROR\]|^\* What went wrong|error: ' "$log" | grep -v '^\s*at ' | cut -c 1-400 | head -n 12
}
