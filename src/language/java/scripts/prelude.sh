# Keeps the tools' downloads in $REPROFORGE_JAVA, and puts the project and its dependencies on CLASSPATH.
# shellcheck shell=sh disable=SC2154
if [ ! -d "$REPROFORGE_JAVA" ] && mkdir -p "$REPROFORGE_JAVA/m2" "$REPROFORGE_JAVA/bin" "$REPROFORGE_JAVA/gradle" 2>/dev/null; then
    # What the image has is read-only later on, so it is linked to. Debian's versions are not those of the registry.
    java_home=$(getent passwd "$(id -u)" | cut -d : -f 6)
    cp -Rsn "$java_home/.m2/repository/." "$REPROFORGE_JAVA/m2" 2>/dev/null
    [ -n "$java_is_online" ] || cp -Rsn /usr/share/maven-repo/. "$REPROFORGE_JAVA/m2" 2>/dev/null
    [ -n "${kit:-}" ] || cp -R "${GRADLE_USER_HOME:-$java_home/.gradle}/." "$REPROFORGE_JAVA/gradle" 2>/dev/null
fi
java_options=-Dfile.encoding=UTF-8
if [ -n "${HTTPS_PROXY:-}" ]; then
    # The JVM reads no such variable.
    java_proxy=${HTTPS_PROXY#*://} && java_proxy=${java_proxy%/}
    for java_scheme in http https; do
        java_options="$java_options -D$java_scheme.proxyHost=${java_proxy%:*} -D$java_scheme.proxyPort=${java_proxy##*:}"
    done
    java_options="$java_options -Daether.connector.http.useSystemProperties=true"
fi
export MAVEN_OPTS="${MAVEN_OPTS:-} $java_options -XX:TieredStopAtLevel=1 -Dmaven.repo.local=$REPROFORGE_JAVA/m2"
export MAVEN_USER_HOME="$REPROFORGE_JAVA/maven" MAVEN_CONFIG=''
export GRADLE_OPTS="${GRADLE_OPTS:-} $java_options -Dorg.gradle.daemon=false" GRADLE_USER_HOME="$REPROFORGE_JAVA/gradle"
export PATH="$REPROFORGE_JAVA/bin:$PATH"
if [ -f "$REPROFORGE_JAVA/classpath" ]; then
    CLASSPATH=$(cat "$REPROFORGE_JAVA/classpath")
else
    # The configuration has a build of its own.
    CLASSPATH=$({
        find "$PWD" -name src -prune -o \( -path '*/target/classes' -o -path '*/build/classes/java/main' -o -path '*/build/resources/main' \
            -o -path "$PWD/build/classes" -o -path "$PWD/out" -o -path "$PWD/bin" -o -path '*/target/dependency/*.jar' -o -path "$PWD/lib/*.jar" \) -print
        cat "$REPROFORGE_JAVA/jars" 2>/dev/null
    } | tr '\n' :)${CLASSPATH:-.}
fi
export CLASSPATH
