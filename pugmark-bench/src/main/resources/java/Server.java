import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Map;
import java.util.TreeMap;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Tomcat on loopback, under the load of one client. Argument: seconds. */
public class Server {
    public static void main(String[] args) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("tomcat");
        tomcat.setSilent(true);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "table", new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                Map<String, Integer> rows = new TreeMap<>();
                for (int i = 0; i < 100; i++) {
                    rows.put(String.format("%s-%d", request.getParameter("name"), i), i);
                }
                response.getWriter().println(rows);
            }
        });
        context.addServletMappingDecoded("/", "table");
        tomcat.start();
        URI page = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/?name=row");
        for (long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000; System.nanoTime() < end; ) {
            try (InputStream in = page.toURL().openStream()) {
                in.readAllBytes();
            }
        }
        System.exit(0);
    }
}
