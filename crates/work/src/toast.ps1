$ErrorActionPreference = 'Stop';
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime];
$content = $manager::GetTemplateContent('ToastText02');
$lines = $content.GetElementsByTagName('text');
$lines.Item(0).InnerText = $env:COLLIE_TITLE;
$lines.Item(1).InnerText = $env:COLLIE_BODY;
$source = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe';
$manager::CreateToastNotifier($source).Show([Windows.UI.Notifications.ToastNotification]::new($content))
