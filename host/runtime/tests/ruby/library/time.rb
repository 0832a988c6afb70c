def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

time = Time.utc(2024, 2, 29, 15, 4, 5)
p time, time.to_i, time.to_a, time.thursday?, time + 86_400 * 366, time - Time.utc(2024), time.iso8601, time.ctime
p Time.new(1969, "dec", 31, 23, 59, 59, "+09:30"), Time.utc(2023, 2, 31), Time.at(0).utc, Time.utc(1600, 3).wday, time.getlocal("-05:00")
p (time + 0.25).strftime("%L %6N %N"), [time + 1, time].min == time, time.zone
puts time.strftime("%A %a %B %b %^b %C %y %Y %m %-m %_m %d %e %j %H %k %I %l %M %S %p %P %s %u %w %U %W %z %:z %Z %% %10A %05d")
puts time.strftime("%c|%D|%F|%T|%R|%r|%v|%x|%X")
p((-800..800).step(7).sum { |years| Time.at(years * 31_000_000).utc.then { it.year + it.month * it.day + it.yday } })
show { Time.utc(2024, 13) }
show { time + "1" }
