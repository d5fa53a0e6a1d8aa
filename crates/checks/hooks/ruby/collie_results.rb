# frozen_string_literal: true

# Loaded by every Ruby that a check starts. It records the results of RSpec, Minitest and test-unit in a file,
# where printed text cannot reach them. `src/formats/records.rs` gives the format.
module CollieResults
  # One start of a runner.
  class Record
    # The variable is taken away, so that a runner that a test starts is not counted.
    # @param runner [String]
    # @return [Record, nil]
    def self.claim(runner)
      folder = ENV.delete("COLLIE_RESULTS")
      folder && new(File.join(folder, "#{(Time.now.to_f * 1e6).to_i}-#{Process.pid}.#{runner}"))
    end

    def initialize(path)
      @file = File.open(path, "ab")
      @file.sync = true
      @tests = []
      add("folder", Dir.pwd)
    end

    def add(word, text = "")
      @file.write("#{word}\t".b + text.to_s.b.gsub("\n", "\\n").gsub("\r", "\\r") + "\n")
    end

    # Tests run in a random order. `place` sorts them as written, so that two of one name keep their numbers.
    def add_test(word, name, file, place)
      @tests << [file.to_s, place, word, name.to_s.b.gsub(/:0x\h+/, "")]
    end

    def finish(stopped:, failed:)
      @tests.sort_by { |test| test.first(2) }.each do |file, _, word, name|
        add(word, name)
        add("file", File.absolute_path(file)) unless file.empty?
      end
      add("stopped") if stopped && failed
      add("finished") if failed || !stopped
    end
  end

  # A test is named `file > full description`.
  module RSpecReporter
    def start(count, *)
      collie_record
      @collie_left = count
      super
    end

    # RSpec words a missing description after the outcome, so the example's line of code stands in for it.
    def example_started(example)
      @collie_unnamed = example.metadata[:description].to_s.empty?
      super
    end

    def example_finished(example)
      @collie_left -= 1 if @collie_left
      result = { passed: "passed", failed: "failed" }.fetch(example.execution_result.status, "skipped")
      data = example.metadata
      file = File.absolute_path(data[:rerun_file_path] || data[:file_path])
      place = data[:scoped_id].to_s.split(":").map(&:to_i)
      collie_record&.add_test(result, "#{file} > #{collie_title(example)}", file, place)
      @collie_failed ||= result == "failed"
      super
    end

    def notify_non_example_exception(error, context)
      file = context[/while loading (.+?\.rb)/, 1]
      collie_record&.add("broken", file ? file.delete_prefix("./") : context.lines.first.strip)
      # One file that does not load keeps all the others from running.
      @collie_stopped ||= !file.nil?
      @collie_failed = true
      super
    end

    def finish(*)
      collie_record&.finish(stopped: @collie_stopped || @collie_left.to_i.positive?, failed: @collie_failed)
      super
    end

    private

    def collie_record
      @collie_record ||= Record.claim("rspec")
    end

    def collie_title(example)
      return example.full_description unless @collie_unnamed

      data = example.metadata
      code = File.readlines(data[:absolute_file_path])[data[:line_number] - 1]
      "#{example.example_group.metadata[:full_description]} #{code.strip}"
    rescue StandardError
      example.example_group.metadata[:full_description]
    end
  end

  # A test is named `Class#method`. A spec's methods lose their numbers, which shift when one is added.
  module MinitestReporter
    def start(*)
      @collie_record = Record.claim("minitest")
      super
    end

    def record(result)
      word = if result.skipped? then "skipped" elsif result.passed? then "passed" else "failed" end
      group = result.respond_to?(:klass) ? result.klass : result.class.name
      file, line = result.respond_to?(:source_location) ? result.source_location : nil
      name = "#{group}##{result.name.sub(/\Atest_\d{4}_/, "")}"
      @collie_record&.add_test(word, name, file == "unknown" ? nil : file, [line.to_i, result.name])
      @collie_failed ||= word == "failed"
      super
    end

    def report(*)
      options = reporters.select { |reporter| reporter.respond_to?(:options) }.map(&:options)
      fails_fast = options.any? { |chosen| chosen.is_a?(Hash) && chosen[:fail_fast] }
      @collie_record&.finish(stopped: fails_fast && @collie_failed, failed: @collie_failed)
      super
    end
  end

  # A test is named `Class#method`.
  module TestUnitMediator
    def run(*)
      record = Record.claim("test-unit")
      return super unless record

      faults = {}
      add_listener(::Test::Unit::TestResult::FAULT) do |fault|
        next if fault.label == "Notification"

        faults[fault.test_name] = "failed" unless %w[Omission Pending].include?(fault.label)
        faults[fault.test_name] ||= "skipped"
      end
      count = 0
      add_listener(::Test::Unit::TestCase::FINISHED_OBJECT) do |test|
        count += 1
        file, line = test.method(test.method_name).source_location
        record.add_test(faults.delete(test.name) || "passed", "#{test.class.name}##{test.local_name}", file, line.to_i)
      end
      total = @suite.size
      super.tap do |result|
        faults.each { |name, word| record.add("broken", name) if word == "failed" }
        record.finish(stopped: count < total, failed: !result.passed?)
      end
    end
  end

  HOOKS = {
    "RSpec::Core::Reporter" => RSpecReporter,
    "Minitest::CompositeReporter" => MinitestReporter,
    "Test::Unit::UI::TestRunnerMediator" => TestUnitMediator
  }.freeze

  # Minitest runs at exit, and not at all if a file of tests has raised on loading.
  # @param error [Exception, nil]
  def self.note_broken_file(error)
    error = error.cause if error.is_a?(SystemExit)
    return if error.nil?

    places = [*error.backtrace&.reverse, *error.message.scrub.lines.first(1)].map { |line| line[/\A(.+?\.rb):\d/, 1] }
    files = places.compact.map { |path| File.absolute_path(path) }
    file = files.find { |path| path.start_with?(Dir.pwd) && File.basename(path) =~ /\Atest_|_(test|spec)\.rb\z/ }
    record = file && Record.claim("minitest")
    record&.add("broken", file)
    record&.finish(stopped: true, failed: true)
  end

  if ENV["COLLIE_RESULTS"] && RUBY_ENGINE == "ruby"
    # A class can redefine its own `name`.
    name_of = Module.instance_method(:name)
    TracePoint.new(:end) do |point|
      hook = HOOKS[name_of.bind(point.self).call]
      point.self.prepend(hook) if hook
    end.enable
    at_exit { note_broken_file($!) }
  end
end
