using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

[FileExtension(".dll"), DefaultExecutorUri(Address), ExtensionUri(Address)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Address = "executor://calc";

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        var outcomes = new[] {
            ("Adds", TestOutcome.Passed), ("Lies", TestOutcome.Failed), ("Later", TestOutcome.Skipped),
        };
        foreach (var (name, outcome) in outcomes)
        {
            var test = new TestCase("Calc.Sums." + name, new Uri(Address), sources.First()) { DisplayName = name };
            handle.RecordResult(new TestResult(test) { Outcome = outcome });
        }
    }

    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) { }
    public void DiscoverTests(
        IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger log, ITestCaseDiscoverySink sink) { }
    public void Cancel() { }
}
