require "stringio"

def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

p DATA.gets, DATA.lineno > 1, DATA.readlines(chomp: true), DATA.eof?, DATA.gets, DATA.read

name = "scratch.txt"
p File.exist?(name), File.write(name, "one\ntwo\n\n\nthré"), File.size(name), File.read(name), File.readlines(name, chomp: true)
File.open(name, "a") { |file| file.puts("!", [1, 2]); file << 3; file.print("a", "b"); file.printf("%03d", 4) }
File.foreach(name).with_index(1) { |line, number| print number, " ", line }
File.open(name, "r+") do |file|
  p file.gets(""), file.getc, file.pos, file.read(4), file.rewind, file.readline, file.lineno, file.write("TWO")
  p file.seek(-2, IO::SEEK_END), file.each_char.to_a
  show { file.readline }
end
file = File.new(name)
show { file.write("a") }
p file.each_line.first(2), file.path, file.close, file.closed?
show { file.read }
p File.delete(name), File.file?(name)
show { File.read(name) }
show { File.open(name, "z") }

%w[a/b.rb /a/b.tar.gz/ .profile / a. a//b].each { |path| p [File.split(path), File.extname(path), File.basename(path, ".*")] }
p File.join("a/", "/b", %w[c d]), File.expand_path("../c", "/a/b"), File.expand_path(__dir__) == File.dirname(File.expand_path(__FILE__))

stream = StringIO.new
stream.puts("a", :b)
stream << 1
p stream.string, stream.rewind, stream.gets, stream.read, stream.eof?

ENV["INLAB_COLOUR"] = "red"
p ENV["INLAB_COLOUR"], ENV["INLAB_SHAPE"], ENV.fetch("INLAB_SHAPE", "none"), ENV.key?("INLAB_COLOUR")
show { ENV.fetch("INLAB_SHAPE") }
__END__
first
second
third
