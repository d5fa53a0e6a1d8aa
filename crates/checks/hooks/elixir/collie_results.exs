# An ExUnit formatter that records each result in a file, where printed text cannot reach it.
# `src/formats/records.rs` gives the format.
defmodule CollieResults do
  @moduledoc false
  use GenServer

  @impl true
  def init(_options) do
    folder = System.get_env("COLLIE_RESULTS")
    # An umbrella project starts ExUnit once for each application.
    file = Path.join(folder, "#{System.os_time(:microsecond)}-#{System.pid()}.exunit")
    File.write!(file, "")
    {:ok, file}
  end

  @impl true
  def handle_cast({:test_finished, test}, file) do
    name = Atom.to_string(test.name)

    if test.tags[:test_type] == :doctest do
      # A doc test's number shifts when one is added above it.
      add(file, word(test.state), "#{test.tags.file} > #{String.replace(name, ~r/ \(\d+\)$/, "")}")
    else
      add(file, word(test.state), "#{test.tags.file} > #{name}")
    end

    add(file, "file", test.tags.file)
  end

  def handle_cast(:max_failures_reached, file), do: add(file, "stopped", "")
  def handle_cast(event, file) when elem(event, 0) == :suite_finished, do: add(file, "finished", "")
  def handle_cast(_event, file), do: {:noreply, file}

  defp word(nil), do: "passed"
  defp word({state, _}) when state in [:skipped, :excluded], do: "skipped"
  defp word(_), do: "failed"

  defp add(file, word, text) do
    File.write!(file, [word, "\t", String.replace(text, "\n", "\\n"), "\n"], [:append])
    {:noreply, file}
  end
end
