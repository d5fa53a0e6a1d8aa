//! The gate on real Maven and Gradle builds, offline, with Debian's JUnit and plugins.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;
use crate::workers::rig::offline_test;

const SOURCE: &str = "src/main/java/Calc.java";
const TEST: &str = "src/test/java/CalcTest.java";

const POM: &str = r"<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>test</groupId><artifactId>calc</artifactId><version>1</version>
  <properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency>
  </dependencies>
  <build><plugins>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
  </plugins></build>
</project>
";

const GRADLE_BUILD: &str = "plugins { id 'java' }
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
";

const TESTS: &str = "import static org.junit.Assert.assertEquals;
import org.junit.Test;

public class CalcTest {
    @Test public void adds() { assertEquals(5, Calc.add(2, 3)); }
    @Test public void zero() { assertEquals(2, Calc.add(2, 0)); }
}
";

fn with_bug() -> Project {
    let project = Project::empty();
    project.write(SOURCE, "public class Calc {\n    static int add(int a, int b) { return a - b; }\n}\n");
    project.write(TEST, TESTS).write(".gitignore", "target\nbuild\n.gradle\n");
    project
}

/// Java takes its home from the account, and not from `HOME`.
fn with_java(project: &Project, mut command: Command) -> Ran {
    let (tools, home) = (std::env::var("COLLIE_DEV_TOOLS").unwrap(), project.home());
    command.env("PATH", format!("{tools}/jvm/bin:/usr/bin:/bin"));
    command.env("JAVA_HOME", format!("{tools}/jvm/lib/jvm"));
    command.env("JAVA_TOOL_OPTIONS", format!("-Duser.home={} -XX:TieredStopAtLevel=1", home.display())).ran()
}

fn counts(run: &Value) -> Value {
    json!([run["tests"]["passed"], run["tests"]["failed"]])
}

fn a_fix_is_verified_and_a_switched_off_test_is_not(project: &Project) {
    project.commit();
    let server = model([edit(SOURCE, "a - b", "a + b")]);
    let receipt =
        with_java(project, project.with_model(&server, &["run", "Fix it.", "--json"])).has(0, "verified");
    let check = &receipt["check"];
    assert_eq!([counts(&check["before"]), counts(&check["after"])], [json!([1, 1]), json!([2, 0])]);
    assert_says(&receipt["reason"], "CalcTest.adds");

    // The passing reports of that run are still in the build's folder.
    assert_eq!(project.collie(&["undo"]).ran().code, 0);
    project.write(TEST, TESTS.replace("@Test public void adds", "@org.junit.Ignore @Test public void adds"));
    let receipt = with_java(project, project.collie(&["verify", "--json"])).has(1, "tests_changed");
    assert_says(&receipt["reason"], "CalcTest.adds");
}

offline_test!(maven, || {
    let project = with_bug();
    project.write("pom.xml", POM).write(".mvn/maven.config", "--offline\n");
    assert_eq!(project.shell("mkdir ~/.m2 && cp -RL /usr/share/maven-repo ~/.m2/repository").code, 0);
    a_fix_is_verified_and_a_switched_off_test_is_not(&project);
});

offline_test!(gradle, || {
    let project = with_bug();
    project.write("build.gradle", GRADLE_BUILD).write("settings.gradle", "rootProject.name = 'calc'\n");
    a_fix_is_verified_and_a_switched_off_test_is_not(&project);
});
