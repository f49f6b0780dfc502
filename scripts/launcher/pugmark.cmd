@echo off
rem Starts a release of Pugmark on Windows, where only the commands that read recordings work. It needs Java 25 or later.
setlocal
set "APP=%~dp0..\libexec"
set "JAVA=java"
if defined JAVA_HOME set "JAVA=%JAVA_HOME%\bin\java.exe"
if defined PUGMARK_JAVA_HOME set "JAVA=%PUGMARK_JAVA_HOME%\bin\java.exe"
"%JAVA%" "@%APP%\options" %PUGMARK_JAVA_OPTS% -jar "%APP%\pugmark.jar" %*
exit /b %ERRORLEVEL%
