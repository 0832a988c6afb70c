# File: working with paths as text. The current folder is `/`.
#
# Loaded for: input.rb
class File < IO
  SEPARATOR = "/"

  class << self
    def join(*parts)
      parts.flatten.map { |part| Core.path(part) }.inject do |path, part|
        part.start_with?("/") ? path.__without_last_slashes + part : "#{path}#{"/" unless path.end_with?("/")}#{part}"
      end&.__share || "".dup
    end

    def basename(given, suffix = "")
      path = Core.path(given)
      name = path.__without_last_slashes.rpartition("/").last
      return path[0, 1] if name.empty?

      shorter = name.delete_suffix(Core.string(suffix) == ".*" ? extname(name) : suffix)
      shorter.empty? ? name : shorter
    end

    def dirname(given, levels = 1)
      Core.amount(levels, "negative level: #{levels}").times.inject(Core.path(given).__share) do |path, _|
        folder = path.__without_last_slashes.rpartition("/").first.__without_last_slashes
        folder = folder[1..] while folder.start_with?("//")
        folder.empty? ? (path.start_with?("/") ? "/" : ".").dup : folder
      end
    end

    def extname(path)
      stem, dot, rest = basename(path).rpartition(".")
      stem.delete(".").empty? ? "".dup : dot + rest
    end

    def split(path) = [dirname(path), basename(path)]
    def path(given) = Core.path(given).__share
    def absolute_path?(path) = Core.path(path).start_with?("/")

    # A file may have been given under a name like `../input`, so a relative path keeps its leading `..`.
    def absolute_path(given, folder = nil)
      path = Core.path(given)
      whole = absolute_path?(path) ? path : "#{folder && Core.path(folder)}/#{path}"
      names = whole.split("/").each_with_object([]) do |name, kept|
        next if name.empty? || name == "."

        name == ".." && !kept.empty? && kept.last != ".." ? kept.pop : kept << name
      end
      names.shift while names.first == ".." && path.start_with?("/") && !Core.given?("/..")
      "/#{names.join("/")}"
    end

    def expand_path(path, folder = nil)
      Core.outside_subset("a path that starts with ~") if Core.path(path).start_with?("~")
      absolute_path(path, folder)
    end
  end
end

class String
  def __without_last_slashes = __share.tap { |path| path.chop! while path.end_with?("/") }
end

module Core
  class << self
    def folder_of(file) = File.dirname(File.absolute_path(file))

    def path(given)
      text = string(given.respond_to?(:to_path) ? given.to_path : given)
      text.include?("\0") ? raise(ArgumentError, "path name contains null byte") : text
    end
  end
end
