# format, and the ways to print.
def attempt
  p yield
rescue StandardError => e
  p e.class
end

%w[%d %5d %-5d| %05d %+d %.3d %x %#x %X %o %#o %b %08b %#b %+x %8.3x].each do |directive|
  p [0, 42, -42].map { |n| format(directive, n) }
end
%w[%f %.2f %8.3f %-8.1f| %08.2f %+.1f %.0f %e %.2E %g %.3g %G %10.4g].each do |directive|
  p [0.0, 3.14159, -2.5, 1e-7, 12_345_678.9, 3, 2.675, 84.45].map { |x| directive % x }
end
p format("%f %5f %+f % d", Float::NAN, Float::INFINITY, -Float::INFINITY, 5), format("%.1f", -0.0), format("%.0f", 1e25)
p format("%s|%5s|%-5s|%.2s|%p|%c%c|%%", :a, "b", nil, "xyz", "q", 65, "hi"), format("%*d|%-*d|%.*f", 4, 1, 3, 2, 1, 0.25)
p format("%<a>d %<b>5.1f %{a}!", a: 1, b: 2.0), format("%2$s %1$s", "a", "b"), "%d%%" % 3.9, "%s-%s" % [1, 2]
p sprintf("%d %f", "12", "1.5"), format("%5s|", "é")
attempt { format("%d") }
attempt { format("%y", 1) }
attempt { format("%d", nil) }
attempt { format("%d", "x") }
attempt { format("%{a}", b: 1) }

puts
puts nil, 1, 2.5, :a, "line\n", [1, [2, [nil]]], "", { a: 1 }, 1..2
print 1, "a", nil, :b, [1, "c"], "\n"
printf("%03d %s\n", 7, "x")
putc "AB"
putc 10
p p, p(1), p(1, 2)
pp({ a: [1, 2] })
p $stdout.write("a", 12, "\n"), $stdout.puts("b"), $stdout.print("c\n"), $stdout.flush.equal?(STDOUT)
$stdout << "d" << 1 << "\n"
$stdout.sync = true
$stderr.puts "not compared"
warn "nor is this"
p [305.0, 505_000.0, 0.021405, 7.05e-11, 5.3105e-07, 0.08005].map { |x| %w[%.2g %.3g %.4g].map { |digits| digits % x } }
p format("%f %8.1f %+.0f", 4_611_686_018_427_387_903, -7, 7)
