<?php
// Run ahead of every PHP script that a check starts. It asks PHPUnit for a JUnit report as well as its output.

(static function (): void {
    $folder = getenv('COLLIE_RESULTS');
    $arguments = $_SERVER['argv'] ?? [];
    $isRunner = preg_match('/^(phpunit|pest)([-\d.]*\.phar)?$/', basename($arguments[0] ?? ''));
    if (!$folder || !$isRunner || preg_grep('/^--(log-junit|help|version|list-|migrate-|generate-)/', $arguments)) {
        return;
    }
    // A runner that a test starts is not counted.
    putenv('COLLIE_RESULTS');
    unset($_SERVER['COLLIE_RESULTS'], $_ENV['COLLIE_RESULTS']);
    $report = sprintf('%s/%d000000-%d.phpunit', $folder, time(), getmypid());
    touch($report);
    array_splice($arguments, 1, 0, ['--log-junit', $report]);
    $_SERVER['argv'] = $GLOBALS['argv'] = $arguments;
    $_SERVER['argc'] = $GLOBALS['argc'] = count($arguments);

    // A file that does not load ends PHPUnit before it reports. `src/formats/records.rs` gives this format.
    register_shutdown_function(static function () use ($report): void {
        // The first class is that of versions up to 9, and the second of later ones.
        $hasStarted = class_exists('PHPUnit\Util\Log\JUnit', false)
            || class_exists('PHPUnit\Event\TestRunner\ExecutionStarted', false);
        $tests = preg_grep('~^(?!phar:|.*[/\\\\](vendor|PHPUnit)[/\\\\]).*Test\.php$~', get_included_files());
        clearstatcache();
        if (!$hasStarted && $tests && filesize($report) === 0) {
            file_put_contents($report, "broken\t" . end($tests) . "\nstopped\t\nfinished\t\n");
        }
    });
})();
